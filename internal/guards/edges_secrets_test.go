package guards

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyANewCredentialIsOneInCode(t *testing.T) {
	f := newFixture(t)
	line := f.fill("token = '{github_token}'\n")
	f.write("app/old.py", "import os\n"+line)
	f.write(filepath.Join(f.Home, "old.py"), line)
	f.write(".env.local", line)
	f.rows("secret-in-code", `
		deny printf 'a\nb = "{github_token}"\n' > app/new.py ⇒ app/new.py:2: this writes
		deny (./gen; echo '{github_token}') >> app/new.py ⇒ app/new.py: this writes
		pass echo 'a = 1' >> app/old.py
		deny echo 'id = "{aws_key_id}"' >> app/old.py ⇒ app/old.py:3:
		pass cp app/old.py app/new.py
		deny cp app/old.py app/copy.py; echo '{github_token}' > app/new.py
		deny cp ~/old.py app/new.py
		deny cp .env.local app/new.py
		pass echo '{github_token}' > ~/notes.txt
		pass git tag -m '{github_token}' v1`)
}

func TestSecretsThatAreStagedOrLost(t *testing.T) {
	f := newFixture(t)
	f.rows("secret-overwrite", `
		ask mv .env /tmp/elsewhere ⇒ .env: this deletes secrets
		pass mv .env .env.old
		pass ./gen >> .env
		pass ./gen | tee -a .env
		ask ./gen > .env
		ask ./gen | tee .env
		ask sed -i "$(./pick)" .env
		ask echo key >> ~/.ssh/authorized_keys ⇒ who can log in`)
	f.rows("secret-stage", `
		deny cp .env settings.txt && git add . ⇒ settings.txt: git add would put
		pass cp .env settings.txt && git add src
		pass cp .env /tmp/settings.txt && git add -A
		pass cp .env build/settings.txt && git add .
		deny cp .env build/settings.txt && git add -f build
		pass cp notes.txt settings.txt && git add .
		pass cat .env && git add -A
		deny cp .env settings.txt && echo settings.txt >> README.md && git add .
		deny cp .env settings.txt && echo other.txt >> .gitignore && git add .
		pass cp .env settings.txt && echo settings.txt >> .gitignore && git add .
		deny git update-index --add .env
		pass git update-index .env
		pass git log --add -f .env
		deny git stage -f .env
		deny echo .env >> .gitignore && git add -f .env
		pass git add -nf .env
		ask echo '!.env' >> .gitignore ⇒ no longer ignore .env
		pass echo '#!.env' >> .gitignore
		pass ./gen > .gitignore
		pass echo > .dockerignore`)
}

func TestSecretsThatCannotBeSeenAreJudgedByName(t *testing.T) {
	f := newFixture(t)
	f.Env["SITE"], f.Env["NOTE"] = "https://example.invalid/a", "password=hunter2222"
	f.rows("secret-read", `
		pass ssh prod cat /etc/ssl/cert.pem
		deny ssh prod cat /etc/ssl/privkey.pem ⇒ privkey.pem: this would put
		pass ssh prod cut -d= -f1 /srv/.env
		pass cp missing/.env settings.txt
		ask cp .env settings.txt ⇒ this copies secrets to settings.txt
		ask scp .env prod: ⇒ would send this secret file
		deny grep -r TOKEN . ⇒ .env: the search would print
		deny grep -r nothing .; grep -r TOKEN .`)
	f.rows("secret-print", `
		pass printenv SITE NOTE
		pass env | grep '^[A-M]'
		deny echo $API_TOKEN ⇒ $API_TOKEN: this would give away
		deny docker compose config
		deny docker-compose config
		pass docker config ls
		pass docker compose --env-file .env.example config
		deny pass web/shop
		pass pass web
		pass pass ls web/shop
		deny docker inspect -f '{{.Config.Env}}' web | grep TOKEN; docker inspect -f '{{.Config.Env}}' web
		pass docker inspect -f '{{.Config.Env}}' web
		pass docker inspect web; grep token README.md`)
}

func TestANameIsNoPartOfItsValue(t *testing.T) {
	const content = "PASS=postgres\nPASS_OF_postgres_ADMIN=1234567890abcdef\nPIN=123\n"
	for left, want := range map[string]bool{
		"PASS\nPASS_OF_postgres_ADMIN\n": false, "12345678": true, "90abcdef": true, "1234567": false, "123": false, "": false, "postgres": true,
	} {
		assert.Equal(t, want, reveals(content, func(string) (string, bool) { return left, true }), left)
	}
	assert.True(t, reveals(strings.ToLower(content), nil))
}

func TestAnAddressIsASecretOnlyWithAPassword(t *testing.T) {
	f := newFixture(t)
	f.Env["UPSTREAM"] = "https://example.invalid/api"
	f.rows("secret-print", "pass echo $UPSTREAM")
	f.Env["UPSTREAM"] = "https://ana:" + "k8Zq2vLp9x" + "@example.invalid/api"
	assert.Contains(t, harms(f.shell("echo $UPSTREAM")), "secret-print")
}

func TestAListedSecretMayBeOutsideTheProject(t *testing.T) {
	f := newFixture(t)
	f.Config.SecretPaths = append(f.Config.SecretPaths, "*.vault")
	f.write(filepath.Join(f.Home, "Documents", "prod.vault"), "token = abc\n")
	f.stops("secret-read", "cat ~/Documents/prod.vault")
	f.passes("cat ~/Documents/thesis.txt")
	f.passes("cat README.md")
}

func TestListingTheEnvironmentIsJudgedByWhatItHolds(t *testing.T) {
	f := newFixture(t)
	set := func(value string) {
		t.Setenv("SHOP_TOKEN", value)
		f.Env["SHOP_TOKEN"] = value
	}
	set("off")
	f.rows("secret-print", "pass env")
	set("k8Zq2vLp9x")
	f.rows("secret-print", `
		deny env ⇒ $SHOP_TOKEN
		pass env | grep EDITOR
		pass ssh prod env
		deny ssh prod env | grep -i secret`)
}
