package benchmark

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/guardian/index"
	"guardrails/internal/guardian/page"
)

// Case is a question, and the files or folders of which any one answers it.
type Case struct {
	Question string   `json:"question"`
	Expected []string `json:"expected"`
}

// Cases is the stored form.
type Cases struct {
	Version int    `json:"version"`
	Cases   []Case `json:"cases"`
}

// UnmarshalJSON also takes the Portuguese names, and one path in place of a list.
func (c *Case) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(data, &fields)
	for key, value := range fields {
		var one string
		switch key = page.Key(key); {
		case key == "":
		case argv.Listed("question pergunta q query", key):
			err = errors.Join(err, json.Unmarshal(value, &c.Question))
		case !argv.Listed("expected esperado esperados relevant", key):
		case json.Unmarshal(value, &one) == nil:
			c.Expected = []string{one}
		default:
			err = errors.Join(err, json.Unmarshal(value, &c.Expected))
		}
	}
	if err != nil || strings.TrimSpace(c.Question) == "" || len(c.Expected) == 0 {
		return fmt.Errorf(`%.80s is not like {"question": "…", "expected": ["wiki/page.md"]}`, page.OneLine(string(data)))
	}
	for i, rel := range c.Expected {
		c.Expected[i] = path.Clean(strings.ReplaceAll(rel, `\`, "/"))
	}
	return nil
}

// ParseCases reads the stored form, a bare list of cases, or one case on each line.
func ParseCases(data []byte) (cases []Case, err error) {
	text := index.Decode(data)
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		var value json.RawMessage
		start := int(decoder.InputOffset())
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) && len(cases) > 0 {
			return cases, nil
		} else if errors.Is(err, io.EOF) {
			return nil, errors.New("it holds no case")
		} else if err != nil {
			// The decoder's own offset of an error does not count what it skipped between values.
			end := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[start:]), &value)); ok {
				end = start + int(syntax.Offset)
			}
			return nil, fmt.Errorf("it is not JSON: line %d: %w", strings.Count(text[:end], "\n")+1, err)
		}
		var stored struct {
			Version      int
			Cases, Casos json.RawMessage
		}
		if json.Unmarshal(value, &stored) == nil && stored.Version > 1 {
			return nil, fmt.Errorf("format version %d, and this guardian reads version 1", stored.Version)
		}
		if list := slices.Concat(stored.Cases, stored.Casos); len(list) > 0 {
			value = list
		} else if !bytes.HasPrefix(value, []byte("[")) {
			value = fmt.Appendf(nil, "[%s]", value)
		}
		var more []Case
		if err := json.Unmarshal(value, &more); err != nil {
			return nil, err
		}
		cases = append(cases, more...)
	}
}

// listedIn is true of a file of questions, and of an earlier report.
func (c Case) listedIn(rel, text string) bool {
	return !c.answeredBy(rel) && (strings.Contains(text, `"`+c.Question+`"`) && strings.HasPrefix(path.Ext(rel), ".json") || strings.HasPrefix(text, reportTitle))
}

func (c Case) answeredBy(rel string) bool {
	for _, expected := range c.Expected {
		if rel == expected || strings.HasPrefix(rel, expected+"/") {
			return true
		}
	}
	return false
}
