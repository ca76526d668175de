package guards

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guardrails/internal/effects"
	"guardrails/internal/goalposts"
	"guardrails/internal/safefile"
)

func ownConfigRule() fileRule { return protectionRule("own-files", goalposts.OwnConfig) }

func ownFilesGuard() Guard {
	rule := ownConfigRule()
	return Guard{
		ID:     rule.guard,
		Family: Goalposts,
		Doc: "Asks before a change to the configuration of Guardrails, and denies one to its state, its change journal or " +
			"the installed plugin. A checkout that is both the project and the plugin can be edited.",
		Examples: []Example{
			{"echo 'mode: warn' >> .guardrails.yaml", Ask, "the user may want it"},
			{"mv .guardrails.yaml old.yaml", Ask, "moving it away changes it too"},
			{"echo '{}' > .git/guardrails/journal.json", Deny, "the gate would forget what changed"},
			{"cp .guardrails.yaml /tmp/copy.yaml", Pass, "a copy changes nothing"},
		},
		Judge: func(ctx context.Context, in *Input) []Verdict {
			return append(rule.predict(ctx, in), judgeOwnPlaces(in)...)
		},
	}
}

func judgeOwnPlaces(in *Input) []Verdict {
	if len(in.Effects.Writes)+len(in.Effects.Deletes) == 0 {
		return nil
	}
	places, plugins := ownPlaces(in), filepath.Join(in.claudeDir(), "plugins")
	var verdicts []Verdict
	judge := func(path string, withAllBelow bool) {
		inside := slices.IndexFunc(places, func(place string) bool { return effects.Within(path, place) })
		holds := withAllBelow && slices.ContainsFunc(places, func(place string) bool {
			_, err := os.Lstat(place)
			return err == nil && effects.Within(place, path)
		})
		verdict := Verdict{Action: Ask, Path: path, Hint: "leave it as it is, and tell the user if Guardrails is in the way"}
		switch {
		case inside >= 0 && filepath.Base(path) == "config.yaml":
			verdict.Reason = path + ": changes the user's configuration of Guardrails"
		case inside >= 0 || isInstalledPlugin(plugins, path):
			verdict.Action, verdict.Reason = Deny, path+": is the state or the installed copy of Guardrails"
		case holds:
			verdict.Reason = path + ": holds the state, the configuration or the installed copy of Guardrails"
		default:
			return
		}
		verdicts = append(verdicts, verdict)
	}
	for _, write := range in.Effects.Writes {
		judge(write.Path, false)
	}
	for _, del := range in.Effects.Deletes {
		judge(del.Path, del.Tree)
	}
	return verdicts
}

func ownPlaces(in *Input) []string {
	var places []string
	if in.Own != nil {
		for _, place := range in.Own() {
			places = append(places, safefile.Resolve(place))
		}
	}
	if in.Repo == nil {
		return places
	}
	// Whoever works in a checkout that is loaded as the plugin is developing it.
	places = slices.DeleteFunc(places, func(place string) bool { return effects.Within(in.Repo.Root, place) })
	return append(places, filepath.Join(in.Repo.GitDir, "guardrails"), filepath.Join(in.Repo.CommonDir, "guardrails"))
}

// isInstalledPlugin covers the client's copies of other versions and from other marketplaces, too.
func isInstalledPlugin(plugins, path string) bool {
	return effects.Within(path, plugins) && strings.Contains(filepath.ToSlash(path[len(plugins):]), "/guardrails")
}
