package initrepo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"guardrails/internal/safefile"
	"guardrails/internal/settings"

	"mvdan.cc/sh/v3/syntax"
)

// localSettingsFile is not shared through git, as befits a command with a path of this machine.
const localSettingsFile = ".claude/settings.local.json"

// AddStatusLine has Claude Code show the last verdict. program is the path of the guardrails command.
func AddStatusLine(root, home, program string, notes io.Writer) error {
	quoted, err := syntax.Quote(program, syntax.LangPOSIX)
	if err != nil {
		return err
	}
	command := quoted + " statusline"
	var content []byte
	var path string
	for _, path = range []string{filepath.Join(home, settingsFile), filepath.Join(root, settingsFile), filepath.Join(root, localSettingsFile)} {
		if content, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if settings.Has(content, "statusLine") {
			fmt.Fprintf(notes, "%s already sets a status line, which is left alone. To show the verdict there, pass its input to: %s\n", path, command)
			return nil
		}
	}
	merged, err := settings.Add(content, "statusLine", map[string]string{"type": "command", "command": command})
	if err != nil {
		return fmt.Errorf("%s: %w", localSettingsFile, err)
	}
	if err := save(safefile.Resolve(path), merged); err != nil {
		return err
	}
	fmt.Fprintln(notes, "added a status line to", localSettingsFile)
	return nil
}
