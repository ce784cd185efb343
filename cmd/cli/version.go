package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/cmd/view"
)

// build returns the tag or the commit that this program was built from, if it knows. Go takes that from git, so a release sets nothing.
func build() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}

// version names the build to other processes, which must have the same.
func version() string { return cmp.Or(build(), "(devel)") }

func buildSetting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return ""
}

func (s *session) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the version, the commit and the system that this was built from and for", Example: "  partita version\n  partita version --format json", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			s.result.Build = &view.Build{
				Version: version(), Commit: buildSetting("vcs.revision"), Committed: buildSetting("vcs.time"),
				Go: runtime.Version(), System: runtime.GOOS + "/" + runtime.GOARCH, Tags: buildSetting("-tags"),
			}
		},
	}
}
