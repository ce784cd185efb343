package formats

import "regexp"

var statedVersion = regexp.MustCompile(`(?m)^(version = )(\d+)`)

func (d *folder) commit(repository string) {
	d.run("git", "-C", repository, "init", "--initial-branch=main")
	d.run("git", "-C", repository, "add", "*.hcl")
	d.run("git", "-C", repository, "-c", "user.name=Sample", "-c", "user.email=sample@example.com", "commit", "-m", "Sample")
}

func scale(args ...string) []string {
	return append([]string{"apply", "scale", "--set", "by=10", "--set", "plus=5"}, args...)
}

func (d *folder) promote() {
	d.commit(".")
	d.run("partita", scale()...)
	d.run("partita", "promote", "--to", "prod")
}

// The sample is a plan of the working tree and one of a release, each with one value and one left open.
var planFile = format{
	name: "plan", project: "release", mark: "dev.plan", version: regexp.MustCompile(`("partita_plan": )(\d+)`), refusers: [][]string{{"apply", "dev.plan"}},
	write: func(d *folder) []string {
		d.promote()
		d.run("partita", "plan", "--set", "by=2", "--partitions", "3", "--strict", "--out", "dev.plan")
		d.run("partita", "plan", "--set", "by=3", "--env", "prod", "--out", "prod.plan")
		return []string{"*.plan"}
	},
	open: func(d *folder) {
		d.Write("main.hcl", "# A plan has its own source.")
		d.says(`"partitions": 3`, "apply", "dev.plan", "--set", "plus=100", "--format", "json")
		d.has("out.csv", "amount\n102\n104\n")
		d.run("partita", "apply", "prod.plan", "--set", "plus=100", "--env", "prod")
		d.has("out.csv", "amount\n103\n106\n")
	},
}

// The sample has a release and the one before it, with the history that they name.
var pinFile = format{
	name: "pin", project: "release", mark: "releases/prod.pin", version: statedVersion,
	refusers: [][]string{scale("--env", "prod"), {"promote", "--to", "prod"}, {"rollback", "--env", "prod"}, {"status"}},
	write: func(d *folder) []string {
		d.promote()
		d.Edit("+ param.plus", "- param.plus")
		d.promote()
		d.run("git", "bundle", "create", "history.bundle", "main")
		return []string{"releases/*.pin", "history.bundle"}
	},
	restore: func(d *folder) {
		d.run("git", "init", "--initial-branch=main")
		d.run("git", "fetch", "history.bundle", "main")
		d.run("git", "reset", "--hard", "FETCH_HEAD")
	},
	open: func(d *folder) {
		d.run("partita", scale()...) // each version must have run in dev
		d.Edit("- param.plus", "+ param.plus")
		d.run("partita", scale()...)
		d.run("partita", scale("--env", "prod")...)
		d.has("out.csv", "amount\n5\n15\n")
		d.run("partita", "rollback", "--env", "prod")
		d.run("partita", scale("--env", "prod")...)
		d.has("out.csv", "amount\n15\n25\n")
	},
}

// The sample pins a module, whose repository has moved on since.
var lockFile = format{
	name: "lock", project: "lock", mark: "partita.lock", version: statedVersion, refusers: [][]string{{"plan"}, {"get"}, {"get", "--update"}},
	write: func(d *folder) []string {
		d.redirect()
		d.Write(".library/word.hcl", "schema \"word\" { word = string }\n")
		d.commit(".library")
		d.run("partita", "get")
		d.Write(".library/word.hcl", "schema \"word\" { other = int64 }\n")
		d.commit(".library")
		d.run("git", "-C", ".library", "bundle", "create", "../library.bundle", "main")
		return []string{"partita.lock", "library.bundle"}
	},
	restore: func(d *folder) {
		d.redirect()
		d.run("git", "clone", "--branch", "main", "library.bundle", ".library")
	},
	open: func(d *folder) {
		d.run("partita", "get", "--frozen")
		d.Succeeds("copy")
		d.has("out.csv", "word\nhello\n")
	},
}

// redirect has git find the module's repository in the folder, so that the sample names no temporary path.
func (d *folder) redirect() {
	d.run("git", "config", "--global", "url.file://"+d.Dir+"/.library.insteadOf", "file:///srv/git/library")
}
