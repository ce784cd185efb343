package datastage

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// activityTypes gives the classic name of each of a pipeline's components that has one.
var activityTypes = map[string]string{
	"run-datastage-job": "CJobActivity", "run-pipeline-job": "CJobActivity", "run-bash-script": "CExecCommandActivity",
	"wait-for-all": "CSequencer", "wait-for-any": "CSequencer", "wait-for-file": "CWaitForFileActivity", "terminate-pipeline": "CTerminatorActivity",
}

// The codes of a trigger's ConditionType.
const (
	Unconditional = iota
	Otherwise
	WhenOK
	WhenFailed
	WhenWarned
	ByUserStatus
	Custom
	ByReturnValue
)

// addPipeline reads a Cloud Pak pipeline as the sequence that it stands for.
func (j *Job) addPipeline(document, pipeline *element) {
	j.Kind, j.Pipeline, j.Parameters = Sequence, true, append(j.Parameters, pipeline.at("app_data/pipeline_data/inputs").cloudParameters()...)
	j.HandlesFailures = document.get("app_data/pipeline_data/default_error_policy") != "continue_on_error"
	j.addComments(pipeline)
	nodes, stages, tasks := pipeline.first("nodes").children, map[string]*Stage{}, map[string]string{}
	unnamable := regexp.MustCompile(`\W`)
	for _, node := range nodes {
		component := node.get("app_data/pipeline_data/config/link/component_id_ref", "op", "type")
		s := &Stage{Name: unnamable.ReplaceAllString(node.get("app_data/ui_data/label", "id"), "_"), Type: cmp.Or(activityTypes[component], component), Description: node.get("description")}
		for slices.ContainsFunc(j.Stages, func(other *Stage) bool { return other.Name == s.Name }) {
			s.Name += "_"
		}
		if component == "wait-for-any" {
			s.Properties = s.Properties.with("SequencerType", "1")
		}
		stages[node.get("id")], tasks[node.get("app_data/pipeline_data/name", "id")], j.Stages = s, s.Name, append(j.Stages, s)
	}
	classic := classicExpression(tasks)
	for i, node := range nodes {
		s := j.Stages[i]
		for _, input := range node.at("app_data/pipeline_data/inputs").children {
			s.addInput(input, pipeline.at("app_data/ui_data/asset_metadata"), classic)
		}
		for _, port := range node.first("inputs").children {
			for _, joined := range port.first("links").children {
				l := &Link{Name: cmp.Or(joined.get("app_data/pipeline_data/condition_name"), "link"), Kind: Stream}
				if condition := joined.at("app_data/pipeline_data/condition"); len(condition.children) > 0 {
					l.Out = l.Out.with("ConditionType", string(rune('0'+Custom))).with("TriggerExpression", classic(condition.get("expression")))
				}
				connect(l, stages[joined.get("node_id_ref")], s)
			}
		}
	}
}

func (s *Stage) addInput(input, assets *element, classic func(string) string) {
	name, value, expression := input.get("name"), input.get("value"), classic(input.get("value_from/expression", "value_from/pipeline_input"))
	switch group := input.get("group"); {
	case group == "parameter_sets":
		if value = input.get("value_set", "value/value_set"); value != "" {
			s.Arguments = append(s.Arguments, Property{Name: name, Value: `"` + value + `"`})
		}
	case group == "job_parameters" || group == "env_variables" && s.Type == "CJobActivity":
		if expression == "" && len(input.first("value_from").children) > 0 {
			expression = input.at("value_from").children[0].name + "()" // which is then refused by name
		}
		s.Arguments = append(s.Arguments, Property{Name: name, Value: cmp.Or(expression, `"`+strings.ReplaceAll(value, `"`, `":'"':"`)+`"`)})
	case name == "job":
		id := path.Base(value)
		s.Properties = s.Properties.with("Jobname", cmp.Or(flowOf(assets.first(id).get("name")), id)).with("JobId", id)
	case expression != "":
		s.Properties = s.Properties.with(cmp.Or(classicInputs[name], name), "#"+expression+"#")
	default:
		s.Properties = s.Properties.with(cmp.Or(classicInputs[name], name), value)
	}
}

var classicInputs = map[string]string{"script": "Path", "job_run_name": "InvocationId"}

// classicExpression returns a function that gives a pipeline's expression a sequence's names.
func classicExpression(tasks map[string]string) func(string) string {
	results := map[string]string{
		"ds.GetJobStatus": "$JobStatus", "ds.GetUserStatus": "$UserStatus", "ds.GetCommandOutput": "$CommandOutput", "ds.GetReturnValue": "$ReturnValue",
		"user_status": "$UserStatus", "standard_output": "$CommandOutput", "return_value": "$ReturnValue", "job_name": "$JobName",
	}
	names := regexp.MustCompile(`"[^"]*"|'[^']*'|(ds\.\w+)\(tasks\.(\w+)\)|\btasks\.(\w+)\.results\.(\w+)|\b(params|param_sets|ds)\.`)
	return func(text string) string {
		return names.ReplaceAllStringFunc(text, func(found string) string {
			switch parts := names.FindStringSubmatch(found); {
			case parts[5] != "":
				return ""
			case results[parts[1]+parts[4]] != "":
				return tasks[parts[2]+parts[3]] + "." + results[parts[1]+parts[4]]
			}
			return found
		})
	}
}
