package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"dagwright/internal/strictyaml"
)

// Deployment is what the DAG files find around them where they run.
type Deployment struct {
	Variables map[string]Text `yaml:"variables"`
	// VariablesFile is the output of "airflow variables export".
	VariablesFile string          `yaml:"variables_file"`
	Env           map[string]Text `yaml:"env"`
	// AirflowConfig has the options of airflow.cfg, by section.
	AirflowConfig map[string]map[string]Text `yaml:"airflow_config"`

	exported map[string]string
}

// Text is a scalar as it is written, or a list or mapping as JSON.
type Text string

// UnmarshalYAML implements yaml.Unmarshaler.
func (t *Text) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*t = Text(node.Value)
		return nil
	}
	var anchorsAreSound any // the decoder refuses aliases that loop or explode
	if err := node.Decode(&anchorsAreSound); err != nil {
		return err
	}
	*t = Text(asJSON(node))
	return nil
}

// asJSON keeps the order of keys, which a loop over a Variable follows.
func asJSON(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.AliasNode:
		return asJSON(node.Alias)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, asJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			parts = append(parts, quoted(node.Content[i].Value)+": "+asJSON(node.Content[i+1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	var value any
	if node.ShortTag() != "!!timestamp" && node.Decode(&value) == nil {
		if text, err := json.Marshal(value); err == nil {
			return string(text)
		}
	}
	return quoted(node.Value)
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // a string always has a form in JSON
	return string(data)
}

// Values returns the Variables and the environment, in which Airflow's options are AIRFLOW__SECTION__KEY.
// A caller's own go before the file's.
func (d Deployment) Values(ownVariables, ownEnv map[string]string) (variables, env map[string]string) {
	variables, env = map[string]string{}, map[string]string{}
	maps.Copy(variables, d.exported)
	for name, value := range d.Variables {
		variables[name] = string(value)
	}
	for section, options := range d.AirflowConfig {
		for key, value := range options {
			env[strings.ToUpper("AIRFLOW__"+strings.ReplaceAll(section, ".", "_")+"__"+key)] = string(value)
		}
	}
	for name, value := range d.Env {
		env[name] = string(value)
	}
	maps.Copy(variables, ownVariables)
	maps.Copy(env, ownEnv)
	return variables, env
}

const largestExport = 16 << 20

// ReadVariables reads VariablesFile from the first of some folders that has it.
func (c *Config) ReadVariables(folders ...string) (err error) {
	if c.VariablesFile == "" {
		return nil
	}
	var data []byte
	for _, folder := range folders {
		if data, err = readWithin(folder, filepath.FromSlash(c.VariablesFile)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	at := strictyaml.Path{"variables_file"}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New(c.VariablesFile + " does not exist")
	}
	if err != nil {
		return c.Document.Errorf(at, "%v; name a file in or below this file's folder, as written by: airflow variables export FILE", err)
	}
	var export map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &export) != nil { // its error may quote a secret
		return c.Document.Errorf(at, "%s is not a JSON object of at most 16 MiB; write it with: airflow variables export FILE", c.VariablesFile)
	}
	c.exported = map[string]string{}
	for name, value := range export {
		c.exported[name] = exportedValue(value)
	}
	return nil
}

func readWithin(folder, name string) ([]byte, error) {
	file, err := os.OpenInRoot(folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, largestExport))
}

// exportedValue undoes the export, which decodes a value that is JSON, and in Airflow 3 pairs it with its description.
func exportedValue(value json.RawMessage) string {
	var described map[string]json.RawMessage
	if json.Unmarshal(value, &described) == nil && len(described) == 2 && described["value"] != nil && described["description"] != nil {
		value = described["value"]
	}
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
