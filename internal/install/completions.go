package install

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"guardrails/internal/completion"
	"guardrails/internal/safefile"
)

// completionFiles maps each file to its shell. Bash and fish look there by themselves, for a file named after the command.
func (i Installer) completionFiles() map[string]string {
	files := map[string]string{filepath.Join(i.zshFunctions(), "_guardrails"): "zsh"}
	for _, program := range []string{"guardrails", "guardian"} {
		files[filepath.Join(i.dataHome(), "bash-completion", "completions", program)] = "bash"
		files[filepath.Join(i.dataHome(), "fish", "vendor_completions.d", program+".fish")] = "fish"
	}
	return files
}

func (i Installer) dataHome() string {
	return cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(i.Home, ".local", "share"))
}

func (i Installer) zshFunctions() string { return filepath.Join(i.dataHome(), "zsh", "site-functions") }

// AddCompletions edits no shell's profile, and leaves another program's file alone.
func (i Installer) AddCompletions() {
	var err error
	for path, shell := range i.completionFiles() {
		if old, readErr := os.ReadFile(path); errors.Is(readErr, fs.ErrNotExist) || bytes.Contains(old, []byte(completion.Mark)) {
			err = cmp.Or(err, safefile.WriteInTree(path, completion.Script(shell)))
		}
	}
	if err != nil {
		i.say("could not add the shells' completions: %v", err)
		return
	}
	i.say("added completions for bash, zsh and fish under %s", i.dataHome())
	if filepath.Base(os.Getenv("SHELL")) == "zsh" {
		i.say("hint: for zsh to find them, put this before compinit in ~/.zshrc: fpath+=(%s)", shellQuote(i.zshFunctions()))
	}
}

// RemoveCompletions undoes AddCompletions.
func (i Installer) RemoveCompletions() (err error) {
	for path := range i.completionFiles() {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(completion.Mark)) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
