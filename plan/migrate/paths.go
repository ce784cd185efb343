package migrate

import (
	"cmp"
	"path"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// pathRole is what a parameter is to a path that starts with it.
type pathRole uint8

const (
	wholePath       pathRole = iota + 1
	folder                   // a slash follows it
	folderWithSlash          // a name does
)

var (
	windowsRoot = lazy.Regexp(`^([A-Za-z]:[\\/]|\\\\\w)`)
	slashes     = lazy.Regexp(`[\\/]+`)
)

func slashed(text string) string { return slashes().ReplaceAllString(text, "/") }

func isAbsolute(text string) bool {
	return windowsRoot().MatchString(text) || strings.HasPrefix(text, "/")
}

// inProject returns the place of a path of the author's machine. Folders keep their nesting, so that jobs which shared a file still do.
func inProject(absolute string) string {
	if absolute = slashed(absolute); len(absolute) > 1 && absolute[1] == ':' {
		absolute = absolute[2:]
	}
	moved := path.Join("data", path.Clean("/"+absolute))
	if strings.HasSuffix(absolute, "/") {
		moved += "/"
	}
	return moved
}

// moved returns a value of the parameter as it suits the project. A value file's is a site's own, and is moved only if it is a Windows path.
func (p *parameter) moved(stated string, isDefault bool) string {
	isPath := p.place != 0 || p.Type == datastage.Path
	switch {
	case windowsRoot().MatchString(stated) || isDefault && isPath && isAbsolute(stated):
		return inProject(stated)
	case isPath:
		return slashed(stated)
	}
	return stated
}

// movedDefault returns the folder or the file in the project that it defaults to, if it is a path.
func (p *parameter) movedDefault() string {
	unstated := p.Default == "" || p.set != nil && p.set.missing
	switch moved := p.moved(p.Default, true); {
	case unstated && p.place == folder:
		return "data/" + p.name
	case unstated && p.place == folderWithSlash:
		return "data/" + p.name + "/"
	case moved != p.Default:
		return moved
	}
	return ""
}

// path translates a file's name or a pattern.
func (s *site) path(text string) template {
	t := s.template(strings.TrimSpace(text))
	if len(t) == 0 {
		s.gap("it names no file", "")
		return t
	}
	if first := t[0].value.parameter; first != nil {
		role := wholePath
		if len(t) > 1 {
			role = folderWithSlash
		}
		if len(t) > 1 && strings.IndexAny(t[1].text, `\/`) == 0 {
			role = folder
		}
		first.place = cmp.Or(first.place, role)
	}
	absolute := isAbsolute(t[0].text) && t[0].text != "/dev/null"
	for i := range t {
		t[i].text = slashed(t[i].text)
	}
	if t[0].text == "/dev/null" {
		return template{{text: "discarded/" + s.name + "/" + identifier(s.stage.Name) + ".txt"}}
	}
	if !absolute {
		return t
	}
	cut := strings.LastIndexByte(t[0].text[:strings.IndexAny(t[0].text+"*", "*?[{")], '/')
	directory := s.project.folder(t[0].text[:max(cut, 0)])
	t[0].text = t[0].text[max(cut, 0):]
	return append(template{{value: s.use(directory)}}, t...)
}

// folder returns the parameter that stands for one of the author's.
func (p *project) folder(absolute string) *parameter {
	moved := inProject(absolute)
	if p.folders[moved] == nil {
		set := p.ownSet("paths", "The folders that the jobs had on DataStage's machine.")
		name := set.names.fresh(identifier(path.Base(moved)))
		p.folders[moved] = &parameter{Parameter: datastage.Parameter{Name: moved, Prompt: "was " + cmp.Or(absolute, "/"), Default: moved}, name: name, set: set}
		set.parameters = append(set.parameters, p.folders[moved])
	}
	return p.folders[moved]
}
