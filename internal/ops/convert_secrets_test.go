package ops_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dagwright/internal/git/gittest"
)

const (
	planted      = "Hn73qW0cRt5xB8ya"
	readsAFolder = "from pathlib import Path\nCONFIG = Path(__file__).parent / 'config'"
)

func TestWhatGitIgnoresStaysOutOfGit(t *testing.T) {
	m := newMigration(t, files{
		"dags/a.py": dagFile("a", "a", readsAFolder, "import local_settings"), ".gitignore": "local*\n*.csv\n", ".git/info/exclude": "notes*\n",
		"dags/local_settings.py": "A = 'private'", "dags/config/staff [2].csv": "private", "dags/config/deep/notes.txt": "private",
		"dags/config/tracked.csv": "public", "dags/config/tables.yaml": "public",
		"flows/.gitignore": "/local_settings.py\n!*.py\n!*.csv", "flows/config/deep/.gitignore": "!notes.txt\n",
	})
	gittest.Run(t, m.root, "add", "--force", "dags/config/tracked.csv")
	if out := m.convert("dags"); !strings.Contains(fmt.Sprint(out.Flows[0].Setup), "config/deep/notes.txt") {
		t.Errorf("no step names the file: %v", out.Flows[0].Setup)
	}
	m.expect("config/staff [2].csv", "private")
	m.expect(".gitignore", "\n!*.csv\n")
	first := m.project()[".gitignore"]
	if m.convert("dags"); m.project()[".gitignore"] != first {
		t.Errorf("the rules grow: %s", m.project()[".gitignore"])
	}
	gittest.Run(t, m.root, "add", "flows")
	if got := gittest.Run(t, m.root, "grep", "--cached", "-l", "-E", "private|public", "--", "flows", ":!flows/flowsteps"); strings.TrimSpace(got) != "flows/config/tables.yaml\nflows/config/tracked.csv" {
		t.Errorf("git took:\n%s", got)
	}
}

func TestAParamFromAnIgnoredFileStaysOutOfTheFlow(t *testing.T) {
	m := newMigration(t, files{".gitignore": "local*\n", "dags/local.py": "SITE = 'private'", "dags/a.py": `from airflow import DAG
from airflow.operators.bash import BashOperator
from local import SITE
with DAG("a", schedule=None, params={"site": SITE, "region": "public"}):
    BashOperator(task_id="load", bash_command="load {{ params.site }}")
`})
	m.convert("dags")
	m.expect("a.py", "!private", `region: str = "public"`)
}

func TestPrivateFilesStayPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits here")
	}
	m := newMigration(t, files{
		"dags/a.py": dagFile("a", "a", readsAFolder, "import settings"), "dags/settings.py": "",
		"dags/config/a.txt": "", "dags/config/run.sh": "", "dags/config/closed/deep/b.txt": "",
	})
	for name, mode := range map[string]os.FileMode{"settings.py": 0o600, "config/a.txt": 0o640, "config/run.sh": 0o700, "config/closed": 0o700} {
		if err := os.Chmod(filepath.Join(m.root, "dags", name), mode); err != nil {
			t.Fatal(err)
		}
	}
	m.convert("dags")
	for name, want := range map[string]os.FileMode{"settings.py": 0o600, "config/a.txt": 0o600, "config/run.sh": 0o700, "config/closed/deep/b.txt": 0o600} {
		if info, err := os.Stat(filepath.Join(m.root, "flows", name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, want %v", name, info, want)
		}
	}
}

func (m *migration) holdsNoSecret(answer any) {
	m.Helper()
	project := m.project()
	project["the answer"] = fmt.Sprintf("%+v", answer)
	for name, text := range project {
		if strings.Contains(strings.ReplaceAll(text, "\x00", ""), planted) {
			m.Errorf("%s has the secret:\n%s", name, text)
		}
	}
}

func TestSecretsInCopiedFiles(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"password": "` + planted + `"}`)
	secret := files{
		"latin.ini": "; caf\xe9\npassword=@@\n", "wide.json": wide, "brace.yaml": `password: "ab{@@"`, "token.txt": "@@\n", "secrets/dw.txt": "@@",
		"users.csv": "name,password\r\nada,@@\r\n", "spread.json": "{\"password\":\n  \"@@\"}", "run.sh": "mysql -p@@ shop",
		"grant.sql": "create user a password '@@' -- {{ ds }}", "binary.txt": "\x00\x01db://etl:@@@db\x00",
	}
	ordinary := files{
		"fix.sql": "update fact set account_key = -1 where client_key = 'UNKNOWN'", "template.yaml": "password: \"{{ conn.db.password }}\"\ntoken: ${TOKEN}\n",
		"format.txt": "postgres://{user}:{password}@{host}/db", "version.txt": "Ab12Cd34Ef56Gh78", "wide.csv": "\xff\xfea\x00,\x00b\x00",
	}
	m := newMigration(t, files{"dags/a.py": dagFile("a", "a", readsAFolder, "SCRIPT = CONFIG.parent / 'job.py'"), "dags/job.py": "connect(\n    password=(\n        '" + planted + "'))\ntoken = other\n"})
	for _, set := range []files{secret, ordinary} {
		for name, text := range set {
			m.write(files{"dags/config/" + name: strings.Replace(text, "@@", planted, 1)})
		}
	}
	out := m.convert("dags")
	m.holdsNoSecret(out.Flows[0].Manual)
	m.expect("job.py", "token = other")
	m.expect("config/latin.ini", "; caf\xe9\npassword=***\n")
	for name := range secret {
		if !strings.Contains(fmt.Sprint(out.Flows[0].Setup), "config/"+name) {
			t.Errorf("no step names %s", name)
		}
	}
	for name, text := range ordinary {
		m.expect("config/"+name, text)
	}
}

func TestSecretsInCode(t *testing.T) {
	const imports = "import os\nfrom airflow import DAG\nfrom airflow.decorators import task\nfrom airflow.models import Param, Variable\n" +
		"from airflow.operators.bash import BashOperator\nfrom vendor import Other\n"
	for _, code := range []string{
		"with DAG('d', schedule=None, params={'password': '@@'}):\n    BashOperator(task_id='a', bash_command='a')",
		"with DAG('d', schedule=None, params={'api_key': Param('@@', type='string')}):\n    BashOperator(task_id='a', bash_command='a', trigger_rule='all_done')",
		"TOKEN = '@@'\nwith DAG('d', schedule=None, params={'x': TOKEN}):\n    BashOperator(task_id='a', bash_command='a', trigger_rule='all_done')",
		"TOKEN = '@@'\nwith DAG('d', schedule=None, params={'x': TOKEN}):\n    BashOperator(task_id='a', bash_command='a {{ params.x }}')",
		"TOKEN = '@@'\nwith DAG('d', schedule=None, description=f'uses {TOKEN}', tags=[TOKEN]):\n    BashOperator(task_id='a', bash_command=f'send {TOKEN}')",
		"with DAG('d', schedule=None):\n    BashOperator(task_id='a', bash_command='curl -u etl:@@ {{ ds }}')",
		"with DAG('d', schedule=None):\n    BashOperator(task_id='a', bash_command='a', env={'PGPASSWORD': '@@'})",
		"with DAG('d', schedule=None):\n    Other(task_id='a', auth=(\n        'etl', '@@'), run_as_user='etl')",
		"with DAG('d', schedule=None):\n    BashOperator(task_id='a', bash_command='a', env=dict(password=(\n        '@@')), run_as_user='etl')",
		"with DAG('d', schedule=None, default_args={'retries': 1, 'password': '@@'}):\n    BashOperator(task_id='a', bash_command='a')",
		"with DAG('d', schedule=None):\n    @task\n    def a(password='@@'):\n        # was: token=@@\n        print(Variable.get('api_key', '@@'))\n    a()",
		"with DAG('d', schedule=None):\n    @task\n    def a(password):\n        print(len(password))\n    a('@@')",
		"from helper import login\nwith DAG('d', schedule=None):\n    @task\n    def a():\n        login()\n    a()",
		"PASSWORD = '@@'\nOTHER = '@@'\nwith DAG('d', schedule=None):\n    BashOperator(task_id='a', bash_command='send @@')",
	} {
		t.Run("", func(t *testing.T) {
			m := newMigration(t, files{"dags/a.py": imports + strings.ReplaceAll(code, "@@", planted) + "\n", "dags/helper.py": "def login():\n    return dict(secret='" + planted + "')\n"})
			out := m.convert("dags")
			m.holdsNoSecret([]any{out.Flows[0].Manual, out.Flows[0].Setup, out.Written})
		})
	}
}
