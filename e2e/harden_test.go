//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHardenSkillLeadsFromSurvivorsToStrongerTests(t *testing.T) {
	const (
		code   = "package age\n\n// Adult is true from 18 on.\nfunc Adult(years int) bool {\n\treturn years >= 18\n}\n"
		header = "package age\n\nimport \"testing\"\n\nfunc TestAdult(t *testing.T) {\n"
		check  = "\tif !Adult(18) || Adult(17) {\n\t\tt.Fail()\n\t}\n"
	)
	w := newWorld(t)
	s := w.claude()
	w.requirePassed(s.prompt("Add Adult.", w.write("age/age.go", code), w.write("age/age_test.go", header+"\tt.Log(Adult(30))\n}\n"), say("Done.")))
	w.commit()

	weak, strong := bash("guardrails harden --no-fuzz"), bash("guardrails harden --no-fuzz")
	shown := s.prompt("/guardrails:harden --no-fuzz", weak, w.edit("age/age_test.go", "\tt.Log(Adult(30))\n", check), strong, say("Hardened."))

	assert.Contains(t, weak.sent, "Run `guardrails harden --no-fuzz`")
	assert.Contains(t, weak.reply, "score 0%")
	assert.Contains(t, weak.reply, "age/age.go:5: `years >= 18` → `years > 18`")
	assert.Contains(t, strong.reply, "passed: score 100%")
	w.requirePassed(shown)
}
