package guards

import (
	"slices"
	"strings"

	"guardrails/internal/argv"
	"guardrails/internal/effects"
)

func cloud() Guard {
	return Guard{
		ID: "cloud", Family: Damage,
		Doc: "Asks before the command-line tool of a cloud or a code host deletes resources or stored data. Dry runs and local emulators pass.",
		Examples: []Example{
			{"aws s3 sync ./site s3://www.example.invalid --delete", Ask, "it deletes what the folder lacks"},
			{"az group delete -n shop", Ask, "it deletes every resource in the group"},
			{"aws s3 ls", Pass, "it only lists"},
		},
		Judge: askAbout("list what it would affect, and let the user run it", func(_ *Input, run effects.Run) string {
			if argv.Listed("gh glab", run.Program) && startsWith(run.Args, []string{"api"}) &&
				strings.EqualFold(run.Parse(argv.Spec{Valued: "-X --method"}).Value("-X", "--method"), "DELETE") {
				return deletesHosted
			}
			if does := harmOf(cloudUsages, run); does != "" && !slices.ContainsFunc(run.Args, isLoopback) && !isLoopback(run.Env["AWS_ENDPOINT_URL"]) {
				return does
			}
			return ""
		}),
	}
}

const (
	deletesHosted = "deletes hosted resources"
	deletesStored = "deletes stored data"
)

var cloudUsages = []usage{
	{programs: "aws", words: "s3 rm|rb", does: deletesStored},
	{programs: "aws", words: "s3 sync", with: "--delete", does: deletesStored},
	{programs: "aws", words: "* delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion|remove-*|close-account", does: deletesHosted},
	{programs: "aws", words: "ec2|rds stop-*", does: "stops a running server"},
	{programs: "gcloud", words: "storage rm", does: deletesStored},
	{programs: "gcloud", words: "storage rsync", with: "--delete-unmatched-destination-objects", does: deletesStored},
	{programs: "gcloud az doctl hcloud linode-cli scw oci ibmcloud openstack", words: "… delete|destroy|purge|terminate|delete-batch", does: deletesHosted},
	{programs: "gsutil s3cmd mc", words: "rm|rb|del", does: deletesStored},
	{programs: "gsutil", words: "rsync", with: "-d -rd -dr", does: deletesStored},
	{programs: "bq", words: "rm|truncate", does: deletesStored},
	{programs: "rclone", words: "delete|purge|sync|deletefile", unless: "-n", does: deletesStored},
	{programs: "restic borg", words: "forget|prune|delete", unless: "-n", does: "deletes backups"},
	{programs: "gh glab", words: "repo delete|archive", does: deletesHosted},
	{programs: "gh glab", words: "release|secret|variable|issue|gist|ssh-key|project delete", does: deletesHosted},
	{programs: "heroku", words: "destroy|*:destroy|pg:reset", does: deletesHosted},
	{programs: "fly flyctl railway", words: "destroy|delete|down", does: deletesHosted},
	{programs: "fly flyctl turso pscale neonctl argocd supabase", words: "* destroy|delete", does: deletesHosted},
	{programs: "vercel", words: "rm|remove", does: deletesHosted},
	{programs: "vercel", words: "project|projects|domains|env rm|remove", does: deletesHosted},
	{programs: "netlify firebase", words: "*:delete|*:remove|hosting:disable", does: deletesHosted},
	{programs: "wrangler", words: "… delete", unless: "--local", does: deletesHosted},
	{programs: "vault consul", words: "kv|secrets delete|destroy|disable", does: deletesStored},
	{programs: "kafka-topics kafka-topics.sh", with: "--delete", does: deletesStored},
	{programs: "etcdctl", words: "del", does: deletesStored},
}
