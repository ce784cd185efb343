package reader

import (
	"fmt"
	"os"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestASchemaFileOfAPublicProject(t *testing.T) {
	const folder = "../../../shared/corpus/datastage/minimal/data-files"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the corpus is not beside the project")
	}
	job := fmt.Sprintf(copyJob, `schema_file = "in.osh"`, "")
	p := harness.NewProject(t, job, "in.osh", harness.Read(t, folder, "names.csv.osh"), "in.csv", harness.Read(t, folder, "names.csv"))
	p.Succeeds("main")
	harness.Equal(t, "1,Zach,Now,1\n2,Steve,Starter,1\n3,Terri,Daring,2\n4,Polly,Tasker,2\n", p.Read("good.csv"))
}
