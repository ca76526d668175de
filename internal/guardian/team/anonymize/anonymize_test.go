package anonymize

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func known() *Known {
	return New(Facts{
		People: []string{
			"João da Conceição", "jconceicao@acme.example", "Will O'Brien <4711+wobrien@users.noreply.github.com>", "山田 太郎",
			"dependabot[bot]", "GitHub", "root", "Al", "Claude Opus 4.5 <noreply@anthropic.com>", "Claude Code", "Cursor Agent", "Your Name",
			"pre-commit-ci[bot]", "semantic-release-bot", "security@northwind.co.uk", "Priya Raman <pr@gmail.com>", "Sam Low",
		},
		Remotes: []string{"git@forge:acmecorp/acme-billing.git", "https://deploy:pw@code.acme.example/platform-team/invoices/"},
		Repos:   []string{"acme-billing", "api", ""},
		Files:   []string{"backend/payments/api.py", "README.md"},
		Host:    "thinkpad-joao.lan", Root: "/Users/x/My Projects/work",
	})
}

var replaced = [][2]string{
	{"token ghp_" + "Zq8Lw3Xv7Rt2Km9Pn4Bs6Jd1Hf5Gc0YtUe8A here", "token [secret] here"},
	{"password: hunter2", "password: [secret]"},
	{"The password is `s3cretsauce`.", "The password is `[secret]`."},
	{"mysql -u app -pS3cret9 db", "mysql -u app -p[secret] db"},
	{"eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVP", "[secret]"},
	{"commit 9fceb02d0ae598e95dc970b74767f19372d61af8.", "commit [secret]."},
	{"-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAx7Qm\nkk3bq9Zs8w==\n-----END", "-----BEGIN RSA PRIVATE" + " KEY-----[secret]-----END"},
	{"postgres://app:pw@db:5432/shop, or", "[url], or"},
	{"See [the wiki](https://wiki.acme.example/a_(b)?c=d).", "See [the wiki]([url])."},
	{"<http://[2001:db8::1]:8080/x>", "<[url]>"},
	{"clone git@forge:acmecorp/other.git", "clone [url]"},
	{"Ask 'ana.lú+ops@Other.Example.com'.", "Ask '[email]'."},
	{"ssh deploy@bastion", "ssh [email]"},
	{"10.0.0.12:5432, 192.168.1.0/24 and 8.8.8.8.", "[ip]:5432, [ip]/24 and [ip]."},
	{"fe80::1ff:fe23:4567:890a or [2001:db8::7]:443 or 2001:db8::9: no", "[ip] or [[ip]]:443 or [ip] no"},
	{"/home/ana/x.txt, ~/.ssh/config and /etc", "[path], [path] and [path]"},
	{`C:\Users\Ana Lu\app\x.ini and \\files\share\y`, "[path] and [path]"},
	{"in `/srv/my app/conf` and \"D:\\Our Data\"", "in `[path]` and \"[path]\""},
	{"/Users/x/My Projects/work/cmd/main.go.", "[path]."},
	{"backend/payments, lib/util.rb:12, ./run, ../up, a/b_2/c, docs/ and src\\app.cs", "[path], [path]:12, [path], [path], [path], [path] and [path]"},
	{"**lib/util.rb** and **/*.secret", "**[path]** and [path]"},
	{"[deal](0003-deal.md#terms) and [top](#top)", "[deal]([path]) and [top](#top)"},
	{"--config=/opt/x/y.yml PATH=$HOME/bin", "--config=[path] PATH=[path]"},
	{"db.prod.internal, API.OTHER.COM, Other.com.br, printer.local and shop.herokuapp.com.", "[host], [host], [host], [host] and [host]."},
	{"db-1.eu.othercorp, kafka.broker:9092, redis01:6379, www.other.id", "[host], [host]:9092, [host]:6379, [host]"},
	{"DB_HOST=pg-main, ssh web3 and thinkpad-joao", "DB_HOST=[host], ssh [host] and [host]"},
	{"other.io/team/lib", "[path]"},
	{"João da Conceição, JOAO, conceicao's and Joa\u0303o", "[person], [person], [person]'s and [person]"},
	{"Will O’Brien will ask wobrien and Will.", "[person] will ask [person] and [person]."},
	{"jconce\u200bicao and @someone-else", "[person] and [person]"},
	{"これは山田さんです", "これは[person]さんです"},
	{"acme-billing, Acme Billing, ACME_BILLING_URL, NewAcmeBillingClient", "[repo], [repo], [repo]_URL, New[repo]Client"},
	{"Northwind's lawyers, api.northwind.sh and praman", "[org]'s lawyers, api.[org].sh and [person]"},
	{"deciders: [Mei Lin, Rui de Sá]\n**Owner:** Ben\nReviewed by: Omar Haddad and Ito", "deciders: [[person], [person]]\n**Owner:** [person]\nReviewed by: [person] and [person]"},
	{"authors:\n  - Mei Lin\n  - Ben\nstatus: Accepted", "authors:\n  - [person]\n  - [person]\nstatus: Accepted"},
	{"Call +55 11 98765-4321 or (415) 555-0132.", "Call [phone] or [phone]."},
	{"3c:22:fb:9a:10:7e, account 123456789012 and arn:aws:iam::123456789012:role/pay.", "[ip], account [secret] and [url]."},
	{"pg-prod-03 and ip-10-0-3-17 failed: psql -U app -h pgmain", "[host] and [host] failed: psql -U app -h [host]"},
	{"The API key is 8f3kd92ks01.\nsenha: minhaSenha\ngdn_invite_" + strings.Repeat("QW", 13), "The API key is [secret].\nsenha: [secret]\n[secret]"},
	{"old/payments/jobs, and thanks to @mei.lin.", "[path], and thanks to [person]."},
	{"AcmeCorp's invoices", "[repo]'s [repo]"},
}

func TestWhatTellsWhoseATextIsGoes(t *testing.T) {
	for _, c := range replaced {
		got, counts := known().Text(c[0])
		assert.Equal(t, c[1], got)
		assert.NotEqual(t, "nothing", counts.String())
	}
}

func TestOrdinaryProseAndCodeStay(t *testing.T) {
	for _, text := range []string{
		"Use CI/CD and/or TCP/IP, 24/7, from 01/02/2030 at 10:30:15, e.g. for read/write in HTTP/2 or A/B/C tests.",
		"Edit README.md, main.go:120, setup.py, lib.rs, run.sh, main.tf, app.test.js and package.json with Node.js v1.2.3.",
		"std::vec::Vec, abc::def, f64::consts, user.name, row.id, time.Now(), os.Chmod, logger.info and client.email",
		"Listen on localhost:8080, 127.0.0.1, ::1 or 0.0.0.0, and write to /dev/null.",
		"Install react@18.2.0 and tool@latest, with @cache(1). The password is required. TOKEN=$FROM_VAULT",
		"The bot and GitHub will run as root. Al agrees. <b>Bold</b> // a comment",
		"Claude Code reads CLAUDE.md, and the Cursor agent runs the pre-commit hook before a semantic release. Your code needs a name.",
		"The API is slow, says security. Gmail has dev/staging/prod and yes/no/maybe. Superseded by: Retry Policy",
		"config.app, user.phone, order.shop, foo.bar, .env.local, Dockerfile.dev, ASP.NET, timeout:5000 and psql -h localhost",
		"@Override, @pytest.fixture, @types/node, +10 000 rows on 2030-01-02, and a prod-like copy. The token is short-lived.",
		"0007-use-postgres-16-for-2-of-3-services and TestUserIsCreatedInUTF8Locale",
	} {
		got, counts := known().Text(text)
		assert.Equal(t, text, got)
		assert.Equal(t, "nothing", counts.String())
	}
}

func TestACopyIsKnownByWhatWasKept(t *testing.T) {
	const original = "Ask Will at 10.0.0.1 [first].\n"
	for text, is := range map[string]bool{
		original: true, "Ask [person] at [ip] [first].\n": true, "[person] at [ip]": true,
		"Ask [person] at": false, "Ask [person] on [ip] [first].\n": false, "[person] [first] at [ip]": false, "Will at [ip]": false,
	} {
		assert.Equal(t, is, IsCopy(text, original), text)
	}
}

func FuzzText(f *testing.F) {
	for _, c := range replaced {
		f.Add(c[0])
	}
	k := known()
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := k.Text(text + "\n\n; Conceição ; 10.1.2.3")
		assert.True(t, utf8.ValidString(got), got)
		assert.False(t, strings.HasSuffix(got, "10.1.2.3") || strings.Contains(got, "; Conceição ; ["), got)
	})
}
