package guards

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"guardrails/internal/effects"
	"guardrails/internal/secrets"
)

func secretInCode() Guard {
	return Guard{
		ID: "secret-in-code", Family: Secrets,
		Doc: "Denies writing a real-looking credential into a commit message or a file that git would track: a token in its issuer's format, a private key, " +
			"or a random value under a secret name or in a URL. Placeholders, patterns, checksums and what the file held already pass.",
		Examples: []Example{
			{`echo 'api_key = "` + exampleValue + `"' >> app/main.py`, Deny, "a random value under a secret name"},
			{`echo 'API_KEY=` + exampleValue + `' >> .env`, Pass, "git ignores .env"},
			{`echo 'API_KEY=<your key>' >> .env.example`, Pass, "a placeholder"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			for _, write := range in.Effects.Writes {
				where, kind := in.newCredential(write)
				if kind != "" && in.zoneOf(write.Path) != inScratch && in.repoAt(filepath.Dir(write.Path)) != nil && !in.ignored(ctx, write.Path) {
					return []Verdict{{
						Action: Deny, Reason: where + ": this writes " + kind + " into a file that git would track", Path: write.Path,
						Hint: "read it from the environment or an ignored file; in tests and docs use an obvious placeholder",
					}}
				}
			}
			for _, g := range in.gitRuns(ctx) {
				if g.Sub == "commit" && len(secrets.Find(strings.Join(g.Values("-m", "--message"), "\n"))) > 0 {
					return []Verdict{{Action: Deny, Reason: "git commit: the message holds a credential", Hint: "leave it out"}}
				}
			}
			return nil
		},
	}
}

// exampleValue is made up.
const exampleValue = "q7Zr2Lx9Vb4N" + "k8Tw3Hs6Jd1M"

func (in *Input) newCredential(write effects.Write) (where, kind string) {
	after, known := predictedText(write)
	if !known {
		after = write.Added
	}
	found := secrets.Find(after)
	if len(found) == 0 {
		return "", ""
	}
	before, _ := effects.ReadText(write.Path)
	// A file that is only moved or copied in the project brings nothing new to it.
	for _, read := range in.Effects.Reads {
		if read.To == write.Path && read.Path != "" && in.zoneOf(read.Path) == inProject && !in.secretByName(read.Path) {
			source, _ := effects.ReadText(read.Path)
			before += source
		}
	}
	for _, credential := range found {
		if strings.Contains(before, strings.TrimSpace(after[credential.Start:credential.End])) {
			continue
		}
		if where = in.show(write.Path); known {
			where = fmt.Sprintf("%s:%d", where, 1+strings.Count(after[:credential.Start], "\n"))
		}
		return where, credential.Kind
	}
	return "", ""
}
