package rehearse

import (
	"encoding/json"
	"strings"

	"dagwright/internal/redact"
)

// secretsIn lists the strings of a JSON value that their names show to be secrets. In a command, they may have no sign left.
func secretsIn(name string, data json.RawMessage) []string {
	var v any
	_ = json.Unmarshal(data, &v) // what is not JSON holds none
	return hidden(v, redact.New().Named(name, v))
}

func secretsOfXCom(task, key string, data json.RawMessage) []string {
	if key != returnValue {
		return secretsIn(key, data)
	}
	var v any
	_ = json.Unmarshal(data, &v) // as above
	return hidden(v, redact.New().Returned(task, v))
}

// hidden lists the strings of a value that are masked whole in its copy.
func hidden(v, masked any) (secrets []string) {
	switch v := v.(type) {
	case string:
		if masked == any(redact.Mask) && v != "" {
			return []string{v}
		}
	case []any:
		items, _ := masked.([]any)
		for i, item := range v {
			if len(items) == len(v) {
				masked = items[i]
			}
			secrets = append(secrets, hidden(item, masked)...)
		}
	case map[string]any:
		entries, isMap := masked.(map[string]any)
		for key, item := range v {
			if isMap {
				masked = entries[key]
			}
			secrets = append(secrets, hidden(item, masked)...)
		}
	}
	return secrets
}

// mask hides the secrets of a difference, and shortens its values to where they part.
func (d *Difference) mask(masker *redact.Masker) {
	d.Message = masker.Text(d.Message)
	isSecret := false
	for name := range strings.FieldsFuncSeq(d.Field, func(r rune) bool { return r == '.' || r == '[' }) {
		isSecret = isSecret || redact.SensitiveKey(name) || redact.Holds(name, d.Airflow) || redact.Holds(name, d.Flow)
	}
	if d.Field == returnValue {
		isSecret = masker.Returned(d.Task, d.Flow) == any(redact.Mask) || masker.Returned(d.Task, d.Airflow) == any(redact.Mask)
	}
	switch {
	case isSecret:
		d.Airflow, d.Flow = redact.Mask, redact.Mask
	case strings.Contains(d.Airflow, redact.Mask): // Airflow knew of a secret there, and we cannot tell where it is in ours.
		d.Airflow, d.Flow = excerpts(masker.Text(d.Airflow), "")
		d.Flow = redact.Mask
	default:
		d.Airflow, d.Flow = excerpts(masker.Text(d.Airflow), masker.Text(d.Flow))
	}
}

// excerpts cuts two long texts to the place where they first differ.
func excerpts(first, second string) (string, string) {
	const most, before = 240, 80
	a, b, common := []rune(first), []rune(second), 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	cut := func(text []rune) string {
		if max(len(a), len(b)) > most && common > before {
			text = append([]rune("…"), text[common-before:]...)
		}
		if len(text) > most {
			return string(text[:most]) + "…"
		}
		return string(text)
	}
	return cut(a), cut(b)
}
