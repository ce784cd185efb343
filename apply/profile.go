package apply

import "slices"

// StageProfile is what one stage cost.
type StageProfile struct {
	Name       string  `json:"name"`
	Seconds    float64 `json:"seconds"`           // for which the average worker was in it, waiting included
	PeakMemory int64   `json:"peak_memory_bytes"` // the sum of its operators' peaks
	Spilled    int64   `json:"spilled_bytes"`     // compressed
	Skew       float64 `json:"skew"`              // the busiest worker's rows over the average worker's, in its slowest operator
}

func (o *outcome) profile() []StageProfile {
	profiles := make([]StageProfile, len(o.Stages))
	slowest := make([]float64, len(o.Stages))
	for i, s := range o.Stages {
		profiles[i].Name = s.Address()
	}
	for _, node := range o.Graph.Nodes {
		i := slices.IndexFunc(profiles, func(p StageProfile) bool { return p.Name == node.Stage })
		p, cost := &profiles[i], o.counts[node].Profile
		seconds := cost.Time.Seconds()
		p.Seconds, p.PeakMemory, p.Spilled = p.Seconds+seconds, p.PeakMemory+cost.PeakMemory, p.Spilled+cost.SpilledBytes
		if cost.Skew > 0 && seconds >= slowest[i] {
			p.Skew, slowest[i] = cost.Skew, seconds
		}
	}
	return profiles
}
