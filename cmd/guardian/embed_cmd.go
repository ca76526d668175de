package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"guardrails/internal/console"
	"guardrails/internal/guardian/encoder"
	"guardrails/internal/guardian/index"
)

type embedCmd struct {
	Text     []string `arg:"" help:"The text."`
	Semantic bool     `xor:"mode" help:"Use the embedding model, and download it (213 MiB) if it is absent. By default it is used if it is there."`
	Hashing  bool     `xor:"mode,model" help:"Hash the words instead. Such vectors know no meaning, and search never uses them."`
	Model    string   `xor:"model" placeholder:"DIR" help:"Read the model from this folder. Also GUARDIAN_MODEL."`
	JSON     bool     `help:"Print the vector as JSON, with how it was made."`
}

func (c embedCmd) Run(a *app) error {
	text := strings.Join(c.Text, " ")
	if strings.TrimSpace(text) == "" {
		return errors.New("the text is empty")
	}
	model, err := index.New(a.repo, a.place(c.Model)).Model(a.ctx, modelFlags{Semantic: c.Semantic, Lexical: c.Hashing}.mode(), a.reporter())
	if err != nil {
		return err
	}
	out := struct {
		Method     string    `json:"method"`
		Model      string    `json:"model,omitempty"`
		Dimensions int       `json:"dimensions"`
		Embedding  []float32 `json:"embedding"`
	}{Method: "hashing", Embedding: encoder.Hashed(text)}
	if model != nil {
		out.Method, out.Model, out.Embedding = "semantic", model.Dir, model.Embed(text)
	} else if !c.Hashing {
		fmt.Fprintln(a.stderr, "without the embedding model, the words are hashed\nhint: add --semantic to download it")
	}
	if out.Dimensions = len(out.Embedding); c.JSON {
		return console.JSON(a.stdout, out)
	}
	fmt.Fprintf(a.stderr, "%d dimensions, by %s\n", out.Dimensions, cmp.Or(out.Model, out.Method))
	fmt.Fprintln(a.stdout, strings.Trim(fmt.Sprint(out.Embedding), "[]"))
	return nil
}
