// Package nodes reads DataStage's parallel configuration file, for the partitions and scratch folders that it implies.
package nodes

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/partita-etl/partita/lang"
)

// Variable is the environment variable that names the file.
const Variable = "APT_CONFIG_FILE"

const (
	maxNodes = lang.MaxPartitions
	maxBytes = 4 << 20
)

// Config is a configuration file. A nil one has no nodes.
type Config struct {
	Path  string
	Nodes []Node
}

// Node is a logical node.
type Node struct {
	Name, Host     string
	Pools          Pools
	Disks, Scratch []Disk
}

// Disk is a folder that a node may use.
type Disk struct {
	Path  string
	Pools Pools
}

// Pools is those that something is in. With none, it is in the default one, whose name is empty.
type Pools []string

func (p Pools) has(pool string) bool { return slices.Contains(p, pool) || len(p) == 0 && pool == "" }

// Load reads the file at a path.
func Load(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxBytes {
		return nil, errors.New("it is over 4 MiB, the limit")
	}
	c, err := Parse(string(text))
	if err == nil {
		c.Path = path
	}
	return c, err
}

// Count returns how many nodes a pool has. A node is also a pool of its own name.
func (c *Config) Count(pool string) (n int) {
	for i := 0; c != nil && i < len(c.Nodes); i++ {
		if c.Nodes[i].Pools.has(pool) || pool != "" && c.Nodes[i].Name == pool {
			n++
		}
	}
	return n
}

// PoolNames returns those that a stage can name.
func (c *Config) PoolNames() (names []string) {
	for _, n := range c.Nodes {
		names = append(append(names, n.Pools...), n.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// ScratchFolders returns the scratch disks of the pool "sort" or, if it has none, those of the default pool.
func (c *Config) ScratchFolders() (folders []string) {
	for _, pool := range []string{"sort", ""} {
		for i := 0; c != nil && i < len(c.Nodes); i++ {
			for _, disk := range c.Nodes[i].Scratch {
				if disk.Pools.has(pool) {
					folders = append(folders, disk.Path)
				}
			}
		}
		if folders != nil {
			break
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// Surprises returns what the file's author may expect of it, and would not get. stated is the partitions that overrule it, if any.
func (c *Config) Surprises(stated int) (found []string) {
	if stated != 0 && stated != c.Count("") {
		found = append(found, fmt.Sprintf("the stated number of partitions, %d, overrules the %d that %s gives", stated, c.Count(""), c.Path))
	} else if only := c.Nodes[0]; len(c.Nodes) == 1 && max(len(only.Disks), len(only.Scratch)) > 1 {
		found = append(found, fmt.Sprintf("%s has one node with %d disks, which makes one partition: as in DataStage, nodes count, not disks", c.Path, max(len(only.Disks), len(only.Scratch))))
	}
	if slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Host != c.Nodes[0].Host }) {
		found = append(found, c.Path+" has nodes on several hosts, but all partitions run on this machine")
	}
	return found
}
