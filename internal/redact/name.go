package redact

import (
	"path"
	"slices"
	"strings"
)

// A sign says how strongly a name, or a place, suggests a secret. The weaker
// the sign, the more a value must look like one; see [sign.admits].
type sign int

const (
	noSign       sign = iota
	faintSign         // order_key, login: only a mix of capitals, small letters and digits
	weakSign          // MAILER_KEY, account_key: also a long hexadecimal number or a UUID
	looseSign         // a value that only stands beside "password": also hunter2
	tokenSign         // token, secret: anything but a number, a state or a name with slashes
	passwordSign      // any value, a plain word too
	headerSign        // Authorization: a scheme, then the secret
	cookieSign        // name=value pairs
)

// maxNameBytes bounds the work spent on one name.
const maxNameBytes = 200

// SensitiveKey reports whether a name alone says that its value is a secret. Names that only speak
// of one, such as token_count and secret_name, do not, nor do those that a warehouse's columns share,
// such as account_key. Where the value is known, [Holds] is the better judge.
func SensitiveKey(name string) bool { return signOf(name) >= tokenSign }

// Holds reports whether a setting of this name holds a secret when it has this value.
func Holds(name, value string) bool { return signOf(name).admits(value) }

// MayHold is Holds for a value that only goes into the setting, as a call's argument does, and so must look like a secret.
func MayHold(name, value string) bool { return min(signOf(name), weakSign).admits(value) }

// within is the sign of a field inside a value that has this sign, as in {"secrets": {"billing": ...}}.
func (s sign) within(field string) sign {
	own := signOf(field)
	if s == noSign || describes(lastWord(field)) {
		return own
	}
	return max(own, min(s, tokenSign))
}

func signOf(name string) sign {
	if len(name) > maxNameBytes {
		return noSign
	}
	var buffer [12]string
	words := appendWords(buffer[:0], nameInEnglish(name))
	for i, word := range words {
		words[i] = inEnglish(word)
	}
	for len(words) > 1 && isQualifier(words[len(words)-1]) && words[len(words)-2] != "secure" {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || len(words) > 1 && asksAQuestion(words[0]) {
		return noSign
	}
	isVariable := !some(name, isLower)
	s := signOfEnding(words)
	if s == faintSign && isVariable && len(words) > 1 {
		return weakSign
	}
	if s != noSign || describes(words[len(words)-1]) {
		return s
	}
	// The owner may come last, as in PASSWORD_SNOWFLAKE, but so may anything else, as in password_attempts.
	for end := len(words) - 1; end > 0; end-- {
		switch owned := signOfEnding(words[:end]); {
		case owned == passwordSign && isVariable:
			return passwordSign
		case owned == passwordSign:
			return tokenSign
		case owned >= tokenSign:
			s = max(s, weakSign)
		case owned != noSign:
			s = max(s, faintSign)
		}
	}
	return s
}

func signOfEnding(words []string) sign {
	last, previous := words[len(words)-1], ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	singular := strings.TrimSuffix(last, "s")
	switch {
	case hasAnySuffix(singular, "password", "passwd", "passwort", "passphrase", "passcode", "pwd", "senha"), isShortForPassword(last),
		previous == "secure" && last == "string", previous == "de" && last == "passe":
		return passwordSign
	case last == "pass" && isRoundOrTest(previous), slices.Contains([]string{"bypass", "compass"}, last):
		return noSign
	case strings.HasSuffix(last, "pass"):
		return tokenSign
	case strings.HasSuffix(singular, "secret"):
		if last == "secrets" || last == "secret" && (previous == "" || previous == "pull") {
			return tokenSign
		}
		return passwordSign
	case strings.HasSuffix(singular, "token"):
		if marksPosition(previous) || marksPosition(strings.TrimSuffix(singular, "token")) {
			return noSign
		}
		if singular != last {
			return weakSign // a model's or a parser's, more often than not
		}
		return tokenSign
	case singular == "key":
		return signOfKey(previous)
	case strings.HasSuffix(singular, "key"):
		return signOfKey(strings.TrimSuffix(singular, "key"))
	case last == "authorization", previous == "auth" && last == "header":
		return headerSign
	case singular == "cookie":
		return cookieSign
	case singular == "credential" && previous != "application", singular == "cred", last == "bearer", last == "jwt",
		last == "pat" && previous != "", last == "sas", previous == "keyfile" && last == "dict",
		last == "signature" && (previous == "amz" || previous == "goog"):
		return tokenSign
	case last == "auth":
		return looseSign
	case last == "signature", last == "sig", last == "sessionid", last == "jsessionid", last == "hmac", last == "appid":
		return weakSign
	case last == "login", last == "logon", last == "kinit", last == "oauth", last == "api", last == "fernet", strings.HasPrefix(last, "authenticat"), strings.HasSuffix(last, "crypt"):
		return faintSign
	}
	return noSign
}

// isShortForPassword is true of pw, psw, pswd, passw and whatever else only leaves out letters and keeps the p and the w.
func isShortForPassword(word string) bool {
	rest := "password"
	for i := range len(word) {
		_, after, found := strings.Cut(rest, word[i:i+1])
		if rest = after; !found {
			return false
		}
	}
	return strings.HasPrefix(word, "p") && strings.Contains(word, "w") && word != "paw"
}

// signOfTask is the sign of what a task returns. Its name may end in a word for what it is.
func signOfTask(id string) sign { return max(signOf(id), signOf(strings.TrimSuffix(id, "_task"))) }

// signOfKey judges "key" by the word before it. Vendors and the tables of a warehouse
// cannot be listed, so after any other word the value decides.
func signOfKey(word string) sign {
	switch word {
	case "api", "access", "secret", "private", "fernet", "signing", "encryption", "auth", "hmac", "sas", "jwt":
		return passwordSign
	case "account", "master", "license", "app", "application", "service", "subscription", "shared", "client",
		"consumer", "ssh", "functions", "integration", "storage", "admin":
		return weakSign
	case "primary", "foreign", "unique", "partition", "sort", "dist", "surrogate", "natural", "business", "hash", "row",
		"join", "merge", "cache", "dedup", "idempotency", "object", "s", "blob", "file", "public", "host", "parameter", "such":
		return noSign
	}
	return faintSign
}

func asksAQuestion(word string) bool {
	switch word {
	case "is", "has", "use", "no", "ask", "num", "max", "min", "require", "requires", "hide", "mask", "show", "skip":
		return true
	}
	return false
}

func isRoundOrTest(word string) bool {
	switch word {
	case "first", "second", "single", "one", "two", "multi", "per", "must", "test", "tests", "check", "checks":
		return true
	}
	return false
}

// marksPosition names tokens that mark a place, in a listing or a parser, and open nothing.
func marksPosition(word string) bool {
	switch word {
	case "page", "next", "continuation", "pagination", "paging", "file", "cursor", "sync", "resume", "starting",
		"idempotency", "request", "cancel", "cancellation", "progress", "sequence", "unexpected", "illegal", "unrecognized",
		"offending", "expected", "near", "eos", "bos", "pad", "unk", "sep", "cls", "stop", "per", "first", "last",
		"after", "before", "marker", "offset":
		return true
	}
	return false
}

// isQualifier names endings that leave a name's meaning as it was.
func isQualifier(word string) bool {
	switch word {
	case "value", "val", "prod", "production", "dev", "staging", "stage", "qa", "uat", "old", "new", "raw", "plain",
		"b", "base", "hex", "v", "str", "string", "text", "content", "data", "pem", "json", "hash", "ro", "rw":
		return true
	}
	return false
}

// describes names what is said about a secret, or about its use, without being it.
func describes(word string) bool {
	switch word {
	case "id", "ids", "name", "names", "file", "path", "dir", "url", "uri", "address", "arn", "ref", "env", "var", "variable", "cmd",
		"command", "type", "length", "len", "count", "policy", "field", "header", "param", "prefix", "enabled",
		"required", "expiry", "expired", "expires", "days", "ttl", "timeout", "at", "on", "reset", "regex", "pattern",
		"invalid", "missing", "error", "exception", "failed", "found", "location", "column", "col", "stdin", "version", "status",
		"state", "method", "mode", "backend", "manager", "provider", "endpoint", "source", "scope", "label", "prompt", "fingerprint", "sha", "md",
		"user", "username", "email", "host", "port", "region", "database", "schema", "account", "role", "project", "table", "bucket",
		"py", "task", "dag", "run", "job", "request", "trace", "commit", "etag", "pod", "query", "operator", "hook":
		return true
	}
	return false
}

func lastWord(name string) string {
	var buffer [12]string
	if words := appendWords(buffer[:0], name[max(0, len(name)-maxNameBytes):]); len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}

// appendWords splits a name at punctuation, digits and changes of case, and lowers it.
func appendWords(words []string, name string) []string {
	start := -1
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && isLetter(name[i])
		hump := letter && start >= 0 && isUpper(name[i]) &&
			(!isUpper(name[i-1]) || i+1 < len(name) && isLower(name[i+1]) && name[i+1:] != "s")
		if start >= 0 && (!letter || hump) {
			words = append(words, strings.ToLower(name[start:i]))
			start = -1
		}
		if letter && start < 0 {
			start = i
		}
	}
	return words
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// IsKeyFile reports whether the name of a file says that it is there to hold secrets.
func IsKeyFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	return strings.HasPrefix(base, ".env") || strings.HasPrefix(base, "id_") && extension == "" ||
		slices.Contains([]string{".env", ".pem", ".key", ".p12", ".pfx", ".p8", ".jks", ".keytab", ".netrc", ".pgpass"}, extension)
}
