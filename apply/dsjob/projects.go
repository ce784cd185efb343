package dsjob

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclparse"

	"github.com/partita-etl/partita/engine/files"
)

// ProjectsVariable names a file that lists the projects, or a folder that has one in each of its own.
const ProjectsVariable = "PARTITA_PROJECTS"

// Project is what a script's name for one stands for.
type Project struct {
	Name        string `hcl:"name,label"`
	Folder      string `hcl:"folder"`
	Environment string `hcl:"environment,optional"`
	Memory      string `hcl:"memory,optional"`
}

// Projects returns those that a file or a folder has.
func Projects(path string) (projects []Project, _ error) {
	if info, err := os.Stat(path); err != nil {
		return nil, BadProject.Errorf("cannot read %s, which %s names: %s", path, ProjectsVariable, files.Cause(err))
	} else if !info.IsDir() {
		return listedIn(path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		folder := filepath.Join(path, entry.Name())
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			projects = append(projects, Project{Name: entry.Name(), Folder: folder})
		}
	}
	return projects, err
}

func listedIn(path string) ([]Project, error) {
	var list struct {
		Projects []Project `hcl:"project,block"`
	}
	file, problems := hclparse.NewParser().ParseHCLFile(path)
	if !problems.HasErrors() {
		problems = gohcl.DecodeBody(file.Body, nil, &list)
	}
	if problems.HasErrors() {
		return nil, BadProject.Errorf("%s", problems)
	}
	for i, p := range list.Projects {
		if list.Projects[i].Folder = files.Resolve(filepath.Dir(path), p.Folder); slices.ContainsFunc(list.Projects[:i], p.isNamedAs) {
			return nil, BadProject.Errorf("%s has the project %s twice", path, p.Name)
		}
	}
	return list.Projects, nil
}

func (p Project) isNamedAs(other Project) bool { return p.Name == other.Name }

// FindProject returns the one of a name among those at a path.
func FindProject(path, name string) (Project, error) {
	projects, err := Projects(path)
	if i := slices.IndexFunc(projects, Project{Name: name}.isNamedAs); i >= 0 {
		return projects[i], nil
	}
	return Project{}, cmp.Or(err, BadProject.Errorf("Failed to open project: %s has no project %s", path, name))
}
