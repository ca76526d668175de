package docker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"guardrails/internal/config"
	"guardrails/internal/modules"
	"guardrails/internal/toolmgr"
	"guardrails/internal/tree"
)

// cases map a Dockerfile, with | between its lines, to the line and rule of each finding.
var cases = map[string]string{
	"FROM a:1|RUN x \\|# note||  y|USER app":                                       "",
	"# escape=`|FROM a:1|RUN x `|  y|COPY a c:\\":                                  "",
	"from a:1 as b|run <<-'END' cat|\tnot a command|\tEND|COPY <<A <<B /x|a|A|b|B": "",
	`FROM a:1|RUN echo "<<x" $((1 << 2))|ENV A="b c" D=e\ f|ENV OLD a b`:           "",
	"# syntax=other/frontend|INCLUDE x":                                            "",
	"{% if x %}|FROM a|{% endif %}":                                                "",
	"FROM a:1|RUN a|  && b":                                                        "3 syntax",
	"RUN a|FROM a:1":                                                               "1 syntax",
	"FROM a:1 b|COPY a|COPY --from=b [\"a\"]|WORKDIR":                              "1 syntax,2 syntax,3 syntax,4 syntax",
	"FROM a:1|ENV A=b c|ENV A|SHELL sh -c|HEALTHCHECK --retries=1 curl":            "2 syntax,3 syntax,4 syntax,5 syntax",
	"FROM a:1|RUN <<END|a":                                                         "2 syntax",

	"FROM a|FROM --platform=x host:5000/b|FROM c:latest":                               "1 unpinned-base,2 unpinned-base,3 unpinned-base",
	"ARG V=1|ARG I|FROM a:$V AS Base|FROM base|FROM scratch|FROM ${I}|FROM a@sha256:0": "",

	"ARG V=latest|FROM a:${V}":                             "2 unpinned-base",
	"# hadolint ignore=DL3007|FROM a:latest|FROM b:latest": "3 unpinned-base",
	"# hadolint global ignore=DL3006|FROM a|FROM b":        "",

	"FROM a:1|USER root|RUN x|USER app":           "",
	"FROM a:1|USER app|USER 0:0":                  "3 root-user",
	"FROM a:1|USER root|FROM a:1":                 "",
	"FROM a:1 AS b|USER app|FROM b|CMD x":         "",
	"FROM a:1 AS b|USER app|FROM a:1|CMD x":       "4 root-user",
	"FROM nginx:1|CMD x":                          "",
	"FROM gcr.io/distroless/static:nonroot|CMD x": "",

	"FROM a:1|ARG NPM_TOKEN|ENV A=1 API_KEY=s3cr3t|ENV PASSWORD s3cr3t":                                "2 secret,3 secret,4 secret",
	`FROM a:1|ENV API_KEY="" PASSWORD_FILE=/run/x PUBLIC_KEY=abc GPG_KEY=abc ALLOW_EMPTY_PASSWORD=yes`: "",
	"# check=skip=SecretsUsedInArgOrEnv|FROM a:1|ARG TOKEN":                                            "",
}

func TestBuiltInChecks(t *testing.T) {
	for text, want := range cases {
		for _, saved := range []string{strings.ReplaceAll(text, "|", "\n"), "\ufeff" + strings.ReplaceAll(text+"|", "|", "\r\n")} {
			env := modules.Env{
				Tree:   tree.Tree{Root: t.TempDir(), Overlay: map[string]tree.File{"Dockerfile": {Data: []byte(saved)}}},
				Config: config.Default(config.Catalog{Languages: []string{name}}), Tools: &toolmgr.Manager{},
			}
			result, err := Module{}.Check(t.Context(), env, []string{"Dockerfile"})[0].Run(t.Context(), modules.Target{Tree: env.Tree})
			require.NoError(t, err)
			var found []string
			for _, finding := range result.Findings {
				found = append(found, fmt.Sprint(finding.Line, " ", finding.Rule))
			}
			assert.Equal(t, want, strings.Join(found, ","), saved)
		}
	}
}

func TestMatch(t *testing.T) {
	for file := range strings.FieldsSeq("Dockerfile a/Dockerfile.dev Dockerfile.py3.12 api.Dockerfile Containerfile") {
		assert.True(t, Module{}.Match(tree.Tree{}, file), file)
	}
	for file := range strings.FieldsSeq("dockerfile.go Dockerfile.j2 Dockerfile.dockerignore Dockerfiles testdata/Dockerfile") {
		assert.False(t, Module{}.Match(tree.Tree{}, file), file)
	}
}

func FuzzParse(f *testing.F) {
	for text := range cases {
		f.Add(strings.ReplaceAll(text, "|", "\n"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		instructions, findings := parse(text)
		if len(findings) == 0 {
			findings = practices(instructions, "Dockerfile", "")
		}
		for _, finding := range findings {
			assert.True(t, finding.Line >= 1 && finding.Line <= strings.Count(text, "\n")+1)
		}
	})
}
