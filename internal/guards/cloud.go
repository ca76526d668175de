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
		Doc: "Asks before the command-line tool of a cloud or a code host deletes resources or stored data, " +
			"and before a request to another machine's API does. Dry runs and local emulators pass.",
		Examples: []Example{
			{"aws s3 sync ./site s3://www.example.invalid --delete", Ask, "it deletes what the folder lacks"},
			{"az group delete -n shop", Ask, "it deletes every resource in the group"},
			{"aws s3 ls", Pass, "it only lists"},
		},
		Judge: askAbout("list what it would affect, and let the user run it", func(_ *Input, run effects.Run) string {
			if deletesByAPI(run) {
				return deletesHosted
			}
			if slices.ContainsFunc(cloudLookalikes, func(u usage) bool { return u.matches(run) }) {
				return ""
			}
			if does := harmOf(cloudUsages, run); does != "" && !slices.ContainsFunc(run.Args, isLoopback) && !isLoopback(run.Env["AWS_ENDPOINT_URL"]) {
				return does
			}
			return ""
		}),
	}
}

// deletesByAPI recognises a DELETE request, and a GraphQL mutation that deletes, to a host that is not this machine.
func deletesByAPI(run effects.Run) bool {
	hosted := usage{programs: "gh glab", words: "api"}.matches(run) || usage{programs: "az", words: "rest"}.matches(run)
	if !hosted && !argv.Listed("curl wget http https xh", run.Program) {
		return false
	}
	args := run.Parse(argv.Spec{Valued: "-X -m -H -d -e -x --method --request --header --data --data-raw --json"})
	return (hosted || slices.ContainsFunc(args.Operands, isDistantURL)) &&
		(anyListed("DELETE delete", append(args.Values("-X", "-m", "--method", "--request"), args.Operand(0))) || slices.ContainsFunc(run.Args, func(arg string) bool {
			_, mutation, _ := strings.Cut(arg, "mutation")
			_, mutation, _ = strings.Cut(mutation, "{")
			field, _, _ := strings.Cut(mutation, "(")
			return strings.Contains(strings.ToLower(field), "delete")
		}))
}

func isDistantURL(arg string) bool {
	_, address, _ := strings.Cut(arg, "://")
	host, _, _ := strings.Cut(address, "/")
	return strings.Contains(host, ".") && !isLoopback(arg)
}

// cloudLookalikes have a destructive word in them, and touch nothing hosted.
var cloudLookalikes = []usage{
	{programs: "gcloud az", words: "config|components|extension|cache|find|topic"},
	{programs: "gcloud", words: "logging read"},
}

const (
	deletesHosted = "deletes hosted resources"
	deletesStored = "deletes stored data"
)

var cloudUsages = []usage{
	{programs: "aws", words: "s3 rm|rb", does: deletesStored},
	{programs: "aws", words: "s3 mv s3://*|s3://*/*|s3://*/*/*", with: "--recursive", does: deletesStored},
	{programs: "aws", words: "s3 sync", with: "--delete", does: deletesStored},
	{programs: "aws", words: "* delete-*|terminate-*|purge-*|deregister-*|batch-delete-*|schedule-key-deletion|remove-*|close-account", does: deletesHosted},
	{programs: "aws", words: "ec2|rds stop-*", does: "stops a running server"},
	{programs: "gcloud", words: "storage rm", does: deletesStored},
	{programs: "gcloud", words: "storage rsync", with: "--delete-unmatched-destination-objects", does: deletesStored},
	{programs: "gcloud az doctl hcloud linode-cli scw oci ibmcloud openstack", words: "… delete|destroy|purge|terminate|delete-batch", does: deletesHosted},
	{programs: "gcloud", words: "sql backups restore", does: "replaces a database with its backup"},
	{programs: "heroku", words: "pg:backups:restore|pg:copy|pg:push", does: "replaces a database with another"},
	{programs: "gsutil s3cmd s5cmd mc azcopy b2", words: "rm|rb|del|remove", does: deletesStored},
	{programs: "s3cmd s5cmd mc azcopy", words: "sync|mirror", with: "--delete --delete-removed --remove --delete-destination", does: deletesStored},
	{programs: "gsutil", words: "rsync", with: "-d -rd -dr", does: deletesStored},
	{programs: "bq", words: "rm|truncate", does: deletesStored},
	{programs: "rclone", words: "delete|purge|sync|deletefile", unless: "-n", does: deletesStored},
	{programs: "restic borg", words: "forget|prune|delete", unless: "-n", does: "deletes backups"},
	{programs: "velero", words: "… delete", does: "deletes backups"},
	{programs: "gh glab", words: "repo edit", with: "--visibility", does: "changes who can see the repository"},
	{programs: "gh", words: "repo sync", with: "--force", does: "resets a branch to that of another repository"},
	{programs: "rabbitmqctl", words: "purge_queue|delete_queue|delete_vhost|reset|force_reset", does: deletesStored},
	{programs: "nats rpk", words: "stream|kv|topic purge|rm|del|delete", does: deletesStored},
	{programs: "gh glab", words: "repo delete|archive", does: deletesHosted},
	{programs: "gh glab", words: "release|secret|variable|issue|gist|ssh-key|project delete", does: deletesHosted},
	{programs: "heroku", words: "destroy|*:destroy|pg:reset", does: deletesHosted},
	{programs: "fly flyctl railway", words: "destroy|delete|down", does: deletesHosted},
	{programs: "fly flyctl turso pscale neonctl argocd supabase atlas railway render databricks", words: "* destroy|delete", does: deletesHosted},
	{programs: "vercel", words: "rm|remove", does: deletesHosted},
	{programs: "vercel", words: "project|projects|domains|env rm|remove", does: deletesHosted},
	{programs: "netlify firebase", words: "*:delete|*:remove|hosting:disable", does: deletesHosted},
	{programs: "wrangler", words: "… delete", unless: "--local", does: deletesHosted},
	{programs: "vault consul", words: "kv|secrets delete|destroy|disable", does: deletesStored},
	{programs: "kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh", with: "--delete", does: deletesStored},
	{programs: "etcdctl", words: "del", does: deletesStored},
}
