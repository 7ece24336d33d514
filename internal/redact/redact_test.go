package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// secretCases mark each secret as «secret». Tokens are split by ¦ so that no scanner takes them for real.
func secretCases() []string {
	return []string{
		`connecting to postgresql://etl:«made-up-pw»@db.example.test:5432/sales`,
		`mysql+pymysql://etl:«p@ss/w#rd»@db/sales?charset=utf8`,
		`postgresql://etl:«p@ssword»@db/sales`,
		`<password><![CDATA[«hunter2»]]></password>`, `| password | «hunter2x» |`, `https://«Zx81Kq0Pw7Lm3Nb5Vc9Xa2»:«x-oauth-basic»@git.example.test/a`,
		`used «AI¦zaSyA1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q»`, `used «da¦pi0123456789abcdef0123456789abcdef»`,
		`jdbc:oracle:oci:scott/«tiger»@db`, `fs.azure.sas.box.acct.blob.core.windows.net=«abcdef»`,
		`printf '«hunter»' | docker login -u me --password-stdin`, `password=«$ecret99»`, `password=«%a!b%»`,
		"- name: DB_PASSWORD\n  value: |\n    «hunter»\nnext: 1", "- name: DB_PASSWORD\n  value: |-\n    «hunter»\nnext: 1",
		"-----BEGIN RSA PRI¦VATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2\n\n«MIIEvQIBADANBgkqhkiG9w0B»\n-----END RSA PRI¦VATE KEY-----",
		"-----BEGIN PGP PRI¦VATE KEY BLOCK-----\nVersion: GnuPG v2\nComment: for the job\n\n«MIIEvQIBADANBgkqhkiG9w0B»\n-----END PGP PRI¦VATE KEY BLOCK-----",
		`redis://:«hunter2»@cache:6379/0 and amqp://guest:«guest»@mq//`,
		`https://me@corp.test:«hunter2»@host/x`,
		`git clone https://«0123456789abcdef0123456789»@git.example.test/a.git`,
		`GET https://api.example.test/v1?api_key=«abc123»&page=2&access_token=«t0k»`,
		`https://a.blob.core.windows.net/c?sv=2022&sig=«abc%2Fdef%3D»&se=2030`,
		`https://b.s3.amazonaws.com/k?X-Amz-Signature=«0a1b2c»&X-Amz-Expires=60`,
		`https://maps.example.test/?key=«Zx81Kq0Pw7Lm3Nb5Vc9Xa2»`,
		`jdbc:sqlserver://db:1433;user=sa;password=«Pa$$w0rd!»;encrypt=true`,
		`Driver={ODBC};Uid=sa;Pwd=«{p;w1}»;`,
		`DefaultEndpointsProtocol=https;AccountName=a;AccountKey=«Zm9v+/YmFy==»;EndpointSuffix=core`,
		`jdbc:oracle:thin:scott/«tiger»@db:1521/x`, `sqlplus -s scott/«tiger»@db`, `etl:«hunter2»@tcp(db:3306)/sales`,
		`host=db user=etl password=«hunter» dbname=x`, `+ export PGPASSWORD=«s3cr,et»`, `DB_PASS='«two words»' ./run`,
		`AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPx»`, `aws_secret_access_key = «wJalrK7MDENG»`, `PASSWORD_SNOWFLAKE=«x1y2»`,
		`--conf spark.hadoop.fs.s3a.secret.key=«abc/def» --class Main`, `-Djavax.net.ssl.keyStorePassword=«changeit»`,
		`{"user": "etl", "password": "«a\"b»", "port": 5432}`, `{'client_secret': '«abc»'}`, `{"password":«123456»}`,
		`{\"apiKey\": \"«abc-123»\", \"n\": 1}`, `  password: «hunter»`, `user: etl, password: «hunter2», host: db`,
		`Config(user=etl, password=«hunter»)`, `password: str = "«hunter»"`, `os.environ["API_TOKEN"] = "«abcd1234»"`,
		`os.getenv("DB_PASSWORD", "«hunter»")`, `Variable.get("api_key", default_var="«abc»")`,
		`{'name': 'DB_PASSWORD', 'value': '«hunter»'}`, `<password>«hunter»</password>`,
		`Authorization: Bearer «abc.def»`, `{'Authorization': 'Basic «YTpi»', 'Accept': '*/*'}`,
		`curl -H "X-Api-Key: «k-123456»" -u etl:«hunter» https://x.test`, `> authorization: «0a1b2c3d4e»`,
		`sent Bearer «a1b2c3d4e5» to the API`, `Cookie: session=«abc»; csrf=«def»`, `Set-Cookie: sid=«abc»; Path=/`,
		`tool --password «hunter» --verbose`, `['tool', '--token', '«abcd»', '--fast']`, `tool --api-key=«abc»`,
		`mysql -h db -u etl -p«hunter» sales`, `sshpass -p «hunter» ssh -p 22 host`, `docker login -u me -p «hunter» reg`,
		`CREATE USER a WITH PASSWORD '«hunter»';`, `CREATE USER a IDENTIFIED BY '«hunter»'`, `SECRET_ACCESS_KEY '«abc»'`,
		`login failed for etl with password «hunter2».`, `Incorrect API key: «a1b2c3d4e5f6»`, `using token «a1b2c3d4e5f6a7b8c9»`,
		`id «AKIA¦IOSFODNN7EXAMPLE» used`, `«ghp_¦0123456789abcdefghijABCDEFGHIJ012345».`, `«xoxb-¦1234-5678-abcdEFGH1234abcd»`,
		`got «eyJhbGciOiJIUzI1NiJ9¦.eyJzdWIiOiIxIn0.c2ln»`, `«sk-¦proj-abcdEFGH1234abcdEFGH1234»`,
		`auth=("etl", "«hunter»")`, `HTTPBasicAuth(user, '«hunter»')`, `('Authorization', 'Bearer «abc»')`, `pass=«Sup3rS3cret»`,
		`next=%2Fa%3Fx%26password%3D«hunter»%26y`, `fs.azure.account.key.lake.dfs.core.windows.net=«Zm9v==»`,
		`etl:«Sup3rS3cret»@db.example.test:5432/x`, `postgresql://etl:«123/abc»@db/x`, `the api key is «Sup3rS3cret»`,
		`POST https://hooks.slack.com/services/«T000/B000/XXXX» failed`,
		`{"private_key": "-----BEGIN PRIVATE KEY-----«\nMIIEvQIBADANBg\nkqhkiG9w0\n»-----END PRIVATE KEY-----\n"}`,
		"a\r\n-----BEGIN RSA PRIVATE KEY-----\r\n«MIIEvQIBADANBgkqhkiG9w0+»\r\n[t] INFO - «MIIEvQIBADANBgkqhkiG9w0B»\n«Ab==»\n-----END RSA PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B",
		"-----BEGIN OPENSSH PRIVATE KEY-----\n«b3BlbnNzaC1rZXktdjEAAAAA»\nError: the key was cut short",
	}
}

func innocentCases() []string {
	return []string{
		`password=%r`, `password=%(pw)s`, `password=$db_pass`, `password="{conn.password}"`, `password="[REDACTED]"`, `password="..."`, `password="…"`,
		`token_count=5 max_tokens=100 tokens: 12 token=3`, `KeyError: 'password'`, `password=os.environ["X"]`,
		`connect(user=user, password=password)`, `connect(password=conn.password, token=get_token())`,
		`password = Variable.get("db_password")`, `def f(token: str, password: Optional[str] = None):`, `if password == other:`,
		`{"password": password, "token": None}`, `password="{{ conn.db.password }}"`, `PGPASSWORD=$DB_PASSWORD psql`,
		`password=${DB_PASSWORD} token=$(cat /run/t)`, `f"postgresql://{user}:{password}@{host}/db"`, `"password=" + value + "&x"`,
		`f"Bearer {token}"`, `headers = {"Authorization": f"Bearer {token}"}`, `password=%s`, `password= host=db`, `password=***`,
		`next_page_token=abc123def456 continuation_token: "eyJlbmRfb2ZfbG9nIjp0cnVlfQ.c2ln" file_token=abc123.def`,
		`NextToken=abc123def456`, `password_file=/run/secrets/db secret_name=prod/db`, `PWD=/opt/airflow`,
		`GOOGLE_APPLICATION_CREDENTIALS=/keys/a.json`, `FATAL:  password authentication failed for user "etl"`,
		`Access denied for user 'etl'@'10.0.0.1' (using password: YES)`, `SyntaxError: Unexpected token: 'export'`,
		`jwt.InvalidToken: Signature has expired`, `could not fetch secret: connection refused`, `Secret 'db-creds' not found`,
		`error reading password: inappropriate ioctl for device`, `refresh_token: ValueError: no grant`,
		`arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-AbC123`, `{rotate_secret.py:12} INFO - ok`, `Basic authentication failed`,
		`http://host:8080/dags/a@b?x=1`, `s3://bucket/a:b@c`, `docker://image:1.2@sha256:abc`, `ssh://git@host:22/a.git`,
		`abfss://container@account.dfs.core.windows.net/a`, `manual__2026-01-05T06:00:00+00:00`, `hf_daily_model_refresh_2024`,
		`sk-learn-training-pipeline-v2`, `primary_key=id partition_key: day key=a/b.csv`, `mkdir -p /tmp/a; ssh -p 22 host`,
		`image:v1@sha256:abc mailto:a1@b.test`, `["Authorization", "Accept"]`, `secret db-creds-2 is missing`,
		`Done. PASS=12 WARN=0 ERROR=1`, `["user", "password", "email"]`, `--password is required`, `use_password=yes1`,
		`the bearer token is missing`, `Authorization: failed for this request`, `Task fetch_token failed: ValueError: x`,
		"if \"-----BEGIN PRIVATE KEY-----\" in text:\n    return load(text)", "-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBgkqhkiG9w0B",
	}
}

func unmark(marked string) (text, masked string) {
	marked = strings.ReplaceAll(marked, "¦", "")
	for {
		before, rest, ok := strings.Cut(marked, "«")
		text, masked = text+before, masked+before
		if !ok {
			return text, masked
		}
		var secret string
		secret, marked, _ = strings.Cut(rest, "»")
		text, masked = text+secret, masked+Mask
	}
}

func TestText(t *testing.T) {
	for _, marked := range append(secretCases(), innocentCases()...) {
		text, want := unmark(marked)
		if got := Text(text); got != want {
			t.Errorf("Text(%s)\n got %s\nwant %s", text, got, want)
		}
		if got := Apply(text, Find(text)); got != want {
			t.Errorf("Find(%s) masks as %s", text, got)
		}
		if again := Text(want); again != want {
			t.Errorf("masking %s again gives %s", want, again)
		}
		var pieces strings.Builder
		lines := New().Lines()
		for line := range strings.Lines(text) {
			pieces.WriteString(lines.Text(line))
		}
		if pieces.String() != want {
			t.Errorf("line by line, %s gives %s", text, pieces.String())
		}
	}
}

func TestKnownSecrets(t *testing.T) {
	m := New("s3cr/et pw", "tiger", "airflow", "")
	text, want := unmark(`«s3cr/et pw» «s3cr%2Fet+pw» «tiger» tiger_report airflow_diagnose /opt/airflow password=«airflow»`)
	if got := m.Text(text); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestValue(t *testing.T) {
	decode := func(text string) (v any) {
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			t.Fatal(err)
		}
		return v
	}
	text, masked := unmark(`{"password": "«x»", "url": "ftp://a:«b»@c", "credentials": {"a": ["«word»"], "on": true},
		"env": [{"name": "API_TOKEN", "value": "«word»"}, {"name": "DAY", "value": "1"}], "argv": ["--password", "«x»", "y"],
		"auth": ["etl", "«word»"], "objects": [{"kind": "Secret", "data": {"a": "«word»"}, "stringData": {"b": "«word»"}, "type": "Opaque"}, {"kind": "ConfigMap", "data": {"a": "word"}}],
		"token": null, "token_count": 5, "file_token": "abc", "api_key": "{{ var.value.key }}"}`)
	input := decode(text)
	if diff := cmp.Diff(decode(masked), (*Masker)(nil).Value(input)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(decode(text), input); diff != "" {
		t.Errorf("the input changed: %s", diff)
	}
}

func TestASecretThatIsANumberIsMasked(t *testing.T) {
	got := (*Masker)(nil).Value(map[string]any{"password": json.Number("123456"), "port": json.Number("123456")})
	if diff := cmp.Diff(map[string]any{"password": Mask, "port": json.Number("123456")}, got); diff != "" {
		t.Error(diff)
	}
}

func TestKeyFilesAreKnownByName(t *testing.T) {
	for name, want := range map[string]bool{"a/.env.prod": true, "prod.env": true, "id_rsa": true, "TLS.PEM": true, "id_rsa.pub": false, "id_map.csv": false, "Makefile": false} {
		if IsKeyFile(name) != want {
			t.Errorf("%s: should be %v", name, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, marked := range append(secretCases(), innocentCases()...) {
		text, _ := unmark(marked)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		masked := Text(text)
		if again := Text(masked); again != masked {
			t.Errorf("%q became %q, then %q", text, masked, again)
		}
		if strings.Count(masked, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q, with other lines", text, masked)
		}
	})
}

func BenchmarkText(b *testing.B) {
	line := "[2026-01-05T06:00:01.123+0000] {subprocess.py:106} INFO - copied 1200 rows of sales.orders to s3://lake/raw/orders/part-0007.parquet in 1.2s"
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		Text(line)
	}
}

func TestSecretsAreLearned(t *testing.T) {
	lines := New("own-password").Lines()
	lines.Text("postgresql://etl:hunter2-x9@db/sales password=sales")
	text, want := unmark(`login failed: «hunter2-x9» and «own-password» for sales`)
	if got := lines.Masker().Text(text); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAQuotationMarkWithinAValue(t *testing.T) {
	if got := Text("password: ab'cd12\n['password=abcd','x']"); got != "password: ***\n['password=***','x']" {
		t.Error(got)
	}
}

func TestWhatATaskReturns(t *testing.T) {
	const line = "INFO - Done. Returned value was: "
	for task, want := range map[string]string{"get_token": Mask, "auth.get_token_task": Mask, "submit_job": "Hn73qW0cRt5xB8ya"} {
		m := New()
		if inLog, inXCom := m.Lines().OfTask(task).Text(line+"Hn73qW0cRt5xB8ya"), m.Returned(task, "Hn73qW0cRt5xB8ya"); inLog != line+want || inXCom != want {
			t.Errorf("%s: %q, %q", task, inLog, inXCom)
		}
	}
}

func TestKeysInAPath(t *testing.T) {
	for _, marked := range []string{
		"GET https://rates.example.test/v6/«9c1f4e7ab2d84c03e5f6a7b8»/latest/USD",
		"no reply from https://node.example.test/v3/«Hn73qW0cRt5xB8yaLp2-Kd9x».",
		"https://maps.example.test/api/«Hn73qW0cRt5xB8yaLp2Kd9x»/tiles/4.png",
		"Max retries exceeded with url: /v6/«9c1f4e7ab2d84c03e5f6a7b8»/latest (Caused by timeout)",
		"https://api.example.test/v2/orders/7f3a9c2e51b84d06a1b2c3d4e5f60718",
		"https://api.example.test/keys/7f3a9c2e51b84d06a1b2c3d4e5f60718",
		"https://files.example.test/v2/7f3a9c2e51b84d06a1b2c3d4e5f60718.parquet",
		"https://docs.example.test/spreadsheets/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUq/edit",
		"https://login.example.test/72f988bf-86f1-41af-91ab-2d7cd011db47/oauth2",
		"https://api.example.test/v1/ListBucketsForEveryAccount",
	} {
		if text, want := unmark(marked); Text(text) != want {
			t.Errorf("got  %s\nwant %s", Text(text), want)
		}
	}
}

func TestNamesInOtherLanguages(t *testing.T) {
	for name, want := range map[string]bool{"db_пароль": true, "数据库密码": true, "Contraseña": true, "mot_de_passe": true, "clave_cliente": false, "имя": false} {
		if SensitiveKey(name) != want {
			t.Errorf("SensitiveKey(%q) is not %v", name, want)
		}
	}
}
