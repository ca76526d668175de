package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed    = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

func random(rng *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(text)
}

func TestIsSecretPath(t *testing.T) {
	for _, path := range []string{".env", "a/.ENV.local", "prod.env", "/h/.ssh/deploy", "id_rsa", "/h/.aws/credentials", "tls.key", "/proc/1/environ"} {
		assert.True(t, IsSecretPath(path), path)
	}
	for _, path := range []string{
		".env.example", "example.env", ".env.dist", "id_rsa.pub", "/h/.ssh/config", "/h/.ssh/known_hosts", "credentials", "env.go", "secrets.py", "", "/",
	} {
		assert.False(t, IsSecretPath(path), path)
	}
}

func TestRandomCredentialsAreFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, credential := range []func() string{
		func() string { return "ghp_" + random(rng, mixed, 36) },
		func() string { return "AKIA" + random(rng, capitals, 16) },
		func() string { return "sk-ant-api03-" + random(rng, mixed+"-_", 90) },
		func() string { return "sk_live_" + random(rng, mixed, 24) },
		func() string {
			return "xoxb-" + random(rng, "0123456789", 12) + "-" + random(rng, "0123456789", 13) + "-" + random(rng, mixed, 24)
		},
		func() string { return `secretKey = "` + random(rng, mixed+"/+", 40) + `"` },
		func() string { return "API_KEY: " + random(rng, "0123456789abcdef", 32) },
		func() string { return "mysql://u:" + random(rng, mixed, 20) + "@db.prod.invalid" },
		func() string { return "-----BEGIN RSA PRIVATE " + `KEY-----\n` + random(rng, mixed, 64) },
	} {
		found := 0
		for range 500 {
			found += min(1, len(Find(credential())))
		}
		assert.GreaterOrEqual(t, found, 485, credential()[:8])
	}
}

func TestLookalikesAreNot(t *testing.T) {
	for _, text := range []string{
		"ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "ghp_[A-Za-z0-9]{36}", "task-runner-with-a-very-long-name-for-the-queue",
		"sk-learn-is-a-library-for-machine-learning-in-python", `sha256 = "9f2c4e7a1b8d3f605c9e2a7b4d1f8c36e0a5b9d2"`, "token = lexer.NextToken2(input, position)",
		"password: ${DB_PASSWORD_FROM_VAULT_2024}", "secret = MY_APPLICATION_SECRET_NAME_V2", "postgres://app:password@db.prod.invalid",
		"token := defaultOAuth2AccessTokenValue", `pageToken: "q7Zr2Lx9Vb4Nk8Tw3Hs6Jd1M"`,
	} {
		assert.Empty(t, Find(text), text)
	}
}

func TestMask(t *testing.T) {
	token := "ghp_" + random(rand.New(rand.NewPCG(3, 4)), mixed, 36)
	for text, want := range map[string]string{
		"push " + token + " now":                           "push *** now",
		"DB_PASSWORD=hunter2 PORT=1 run":                   "DB_PASSWORD=*** PORT=1 run",
		`{"command": "API_KEY='a b' x"}`:                   `{"command": "API_KEY='***' x"}`,
		"psql postgres://app:hunter2@db/shop":              "psql postgres://app:***@db/shop",
		`curl -H "Authorization: Bearer abcd1" -u me:pw12`: `curl -H "Authorization: Bearer ***" -u me:***`,
		"mysql -uroot -phunter2 --password hunter3":        "mysql -uroot -p*** --password ***",
		"TOKEN=$OTHER mkdir -p build":                      "TOKEN=$OTHER mkdir -p build",
		"auth/token.go:12: undefined: token":               "auth/token.go:12: undefined: token",
		"gh auth token: this would print it":               "gh auth token: this would print it",
		"x.go:3: token := next(); if token == eof":         "x.go:3: token := next(); if token == eof",
		"password: hunter2\n":                              "password: ***\n",
	} {
		assert.Equal(t, want, Mask(text))
	}
}

func TestHolds(t *testing.T) {
	assert.True(t, Holds("DB_PASSWORD=pw\n"))
	assert.True(t, Holds("URL=redis://:pw@cache\n"))
	assert.False(t, Holds("PORT=80\nTOKEN=\nSECRET=<fill in>\n"))
}

func FuzzMask(f *testing.F) {
	f.Add(`a_token="x" b://u:p@h --password y`)
	f.Fuzz(func(t *testing.T, text string) {
		if masked := Mask(text); masked != text {
			assert.Contains(t, masked, "***")
		}
		Holds(text)
	})
}
