package deploy

import (
	"encoding/json"
	"strings"
)

// A Stated is a deployment as prefect.yaml has it, whoever wrote it.
type Stated struct {
	Entry      `json:"-"`
	Parameters map[string]json.RawMessage
	Schedules  []StatedSchedule
	// Schedule is the older spelling, for one.
	Schedule *StatedSchedule
}

// A StatedSchedule has a cron expression, an interval in seconds, or something else.
type StatedSchedule struct {
	Cron, Timezone string
	Interval       float64
	AnchorDate     string `json:"anchor_date"`
	Parameters     map[string]json.RawMessage
}

// Read lists the deployments of a prefect.yaml. A field of another type than Stated's is left empty.
func Read(content []byte) ([]Stated, error) {
	doc, err := parseDocument(strings.TrimPrefix(string(content), byteOrderMark))
	if err != nil {
		return nil, err
	}
	all := make([]Stated, len(doc.entries))
	for i, entry := range doc.listed() {
		data, err := json.Marshal(doc.entries[i])
		if err != nil {
			return nil, err
		}
		_ = json.Unmarshal(data, &all[i]) // it goes on past a field of another type
		if all[i].Entry = entry; all[i].Schedule != nil {
			all[i].Schedules = append(all[i].Schedules, *all[i].Schedule)
		}
	}
	return all, nil
}
