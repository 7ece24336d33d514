package reader

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dagwright/internal/catalog"
	"dagwright/internal/repo"
)

// airflowPin matches a requirement, a lock entry or an image that fixes Airflow's major version.
var airflowPin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^#]*?(?:apache[-_]airflow(?:\[[^\]]*\])?\s*(?:==|~=|=\s*(?:\{.*version\s*=\s*)?"[~^=]*)\s*|apache/airflow:(?:slim-)?)([123])\.\d`)
})

// Pinned returns the major version that the repository pins in the dags
// folder or the nearest folder above it, or else the one in its virtualenv. It is 0 if there are several.
func Pinned(files *repo.Snapshot) catalog.Version { return pins(files).Version() }

// PinsAirflow1 reports whether the repository is for an Airflow that is older than any that the reader models.
func PinsAirflow1(files *repo.Snapshot) bool {
	return pins(files) == EvidenceOf(catalog.ParseVersion("1"))
}

func pins(files *repo.Snapshot) Evidence {
	return repo.Once(files.Files, "pins", func() (pinned Evidence) {
		for texts := range files.Requirements() {
			for _, text := range texts {
				pinned |= pinsIn(text)
			}
			if pinned != 0 {
				return pinned
			}
		}
		if env := files.Virtualenv(); env != nil {
			return EvidenceOf(catalog.ParseVersion(env.Airflow()))
		}
		return 0
	})
}

// Evidence is the set of major versions that some pins or code call for. Sets are joined with |.
type Evidence uint64

// EvidenceOf is empty for the version 0. All that we do not know are -1, and count as one.
func EvidenceOf(v catalog.Version) Evidence { return 1 << (v + 1) &^ 0b10 }

// Version returns the one known version in the set, or else 0.
func (e Evidence) Version() catalog.Version {
	if known := slices.DeleteFunc(catalog.Versions(), func(v catalog.Version) bool { return e&EvidenceOf(v) == 0 }); len(known) == 1 {
		return known[0]
	}
	return 0
}

func pinsIn(text string) (pinned Evidence) {
	for line := range strings.Lines(text) {
		if !strings.Contains(line, "airflow") || strings.Contains(line, "providers") {
			continue
		}
		if m := airflowPin().FindStringSubmatch(line); m != nil {
			pinned |= EvidenceOf(catalog.ParseVersion(m[1]))
		}
	}
	return pinned
}
