package catalog

import (
	"strconv"
	"strings"
)

// A Version is a major version of Airflow. The zero value is one that is not known.
type Version int

// The versions that dagwright knows.
const (
	Airflow2 Version = 2
	Airflow3 Version = 3
	Newest           = Airflow3
	Previous         = Airflow2 // which an upgrade starts from
)

// Versions lists them, oldest first.
func Versions() []Version { return []Version{Airflow2, Airflow3} }

// ParseVersion reads a major version, alone or at the start of a release such as v2.10.5. It gives -1 for any other text.
func ParseVersion(release string) Version {
	major, _, _ := strings.Cut(strings.TrimLeft(release, " vV"), ".")
	if n, _ := strconv.Atoi(major); Version(n).Latest() != "" {
		return Version(n)
	}
	return -1
}

// Latest returns the release whose behaviour stands for the version's, or "".
func (v Version) Latest() string { return map[Version]string{Airflow2: "2.11.2", Airflow3: "3.3.2"}[v] }

// A Lifetime is the first and last recorded release that have something, as "2.7-3.0". An end
// that is left out is the oldest or the newest release recorded. The zero value is of what none has.
type Lifetime string

// Behaviours that no probe records. The tests against real Airflow hold each to its lifetime.
const (
	SLAs                   Lifetime = "-2.11" // Airflow 3 takes sla and sla_miss_callback, and ignores them
	SchedulesNeedAStart    Lifetime = "-2.11" // Airflow 3 needs a start_date only to catch up
	ChecksTypes            Lifetime = "2.10-" // of the arguments of DAGs and operators
	BareGroupIDsCollide    Lifetime = "-2.11" // add_suffix_on_collision looks for a group's id without its parent's prefix
	MappedCopiesEvadeSkips Lifetime = "-2.11" // a branch does not skip copies that were made before the run began
	MappedGroupsCannotSkip Lifetime = "3.0-"  // a branch inside a mapped group skips nothing
	EdgesCrossEmptyGroups  Lifetime = "3.0-"
	AssetFiles             Lifetime = "3.0-"  // a file that says "asset" and not "dag" is imported
	RunIDsByLogicalDate    Lifetime = "-2.11" // Airflow 3 names a scheduled run by the time at which it is due
	SubclassesGetTheirDAG  Lifetime = "3.0-"  // a subclass's constructor is passed dag and task_group
	FlaskViews             Lifetime = "-2.11" // airflow.www, and plugins' views in the main interface
	PullsKeepGaps          Lifetime = "3.0-"  // xcom_pull gives None for what is missing, and one copy's value alone
)

// A release is ordered by its number: 2.10 is 210.
const perMajor = 100

func releaseNumber(release string, ifOpen Version) int {
	before, after, _ := strings.Cut(release, ".")
	if before == "" { // which is common, and for which Atoi would make an error
		return int(ifOpen) * perMajor
	}
	major, err := strconv.Atoi(before)
	if err != nil {
		return int(ifOpen) * perMajor
	}
	minor, _ := strconv.Atoi(after)
	return major*perMajor + minor
}

func (l Lifetime) start() int {
	first, _, _ := strings.Cut(string(l), "-")
	return releaseNumber(first, Airflow2)
}

func (l Lifetime) versions() (first, last Version) {
	_, end, _ := strings.Cut(string(l), "-")
	return Version(l.start() / perMajor), Version(releaseNumber(end, Newest) / perMajor)
}

// GoneBy returns a day on which the providers still had something that they lack by the latest release of v, or "".
// The days are those of the snapshots in scripts/catalog/generate.py.
func (l Lifetime) GoneBy(v Version) string {
	_, last, _ := strings.Cut(string(l), "-")
	if ParseVersion(last) != v {
		return ""
	}
	return map[string]string{"2.2": "2022-01-20", "2.5": "2023-01-30", "2.7": "2023-11-20", "2.10": "2024-10-20", "3.0": "2025-06-25", "3.1": "2025-12-01"}[last]
}

// Includes reports whether a release such as 2.10.5 is no older than the first that has l, and of a version that has it.
func (l Lifetime) Includes(release string) bool {
	parts := strings.SplitN(release+".0", ".", 3)
	return ParseVersion(release).Has(l) && releaseNumber(parts[0]+"."+parts[1], 0) >= l.start()
}

// Has reports whether some release of v is within l. It is false if v is not known.
func (v Version) Has(l Lifetime) bool {
	first, last := l.versions()
	return l != "" && first <= v && v <= last
}

// MayHave is [Version.Has], but true if v is not known and some version has l.
func (v Version) MayHave(l Lifetime) bool { return v == 0 && l != "" || v.Has(l) }

// Only returns the one version that has l, or else 0.
func (l Lifetime) Only() Version {
	if first, last := l.versions(); l != "" && first == last {
		return first
	}
	return 0
}
