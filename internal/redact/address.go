package redact

import "strings"

// address masks the secret in a URL or a database address. The word at start:end is followed by a colon.
func (sc *scanner) address(start, end int) {
	switch word := sc.line[start:end]; {
	case strings.HasPrefix(sc.line[end:], "://"):
		sc.userInfo(word, end+3)
		sc.webhook(end + 3)
		if strings.HasPrefix(word, "http") {
			sc.urlPath(end + 3)
		}
	case word == "url" && strings.HasPrefix(sc.line[end:], ": /"): // as urllib3 reports a failed request
		sc.urlPath(end + 2)
	case word == "thin" || word == "oci":
		sc.oracleLogin(end + 1)
	case isDigit(sc.at(end + 1)):
		sc.passwordFileLine(end + 1)
		fallthrough
	default:
		// user:password@tcp(host) for Go's MySQL driver, or an address that lacks its scheme
		if sc.at(end+1) > ' ' && !isDigit(sc.line[start]) {
			password, host, ok := strings.Cut(sc.field(end+1, 100), "@")
			switch {
			case !ok || strings.ContainsAny(password, ":/") || strings.HasPrefix(host, "sha256:") || word == "mailto":
			case strings.HasPrefix(host, "tcp("):
				sc.add(end+1, end+1+len(password))
			case strings.Contains(host, ":"):
				sc.judge(looseSign, end+1, end+1+len(password))
			default:
				sc.judge(faintSign, end+1, end+1+len(password))
			}
		}
	}
}

// slashLogin masks what starts at i in user/password@host, with no program to vouch for it.
func (sc *scanner) slashLogin(i int) {
	if password, host, ok := strings.Cut(sc.field(i, 64), "@"); ok && !strings.ContainsAny(password, "/:") && !strings.HasPrefix(host, "sha256:") {
		sc.judge(looseSign, i, i+len(password))
	}
}

// passwordFileLine masks the end of host:port:database:user:password, given where the port starts.
func (sc *scanner) passwordFileLine(port int) {
	end := sc.skip(port, isDigit)
	if end-port < 4 || end-port > 5 || sc.at(end) != ':' || isDigit(sc.at(end+1)) {
		return
	}
	rest := sc.field(end+1, maxJudged)
	if parts := strings.SplitN(rest, ":", 3); len(parts) == 3 && parts[0] != "" && parts[1] != "" && all(parts[1], isWordByte) {
		sc.judge(passwordSign, end+1+len(rest)-len(parts[2]), end+1+len(rest))
	}
}

// queryParameter masks the value at i. Services call their keys anything, so
// a generated value counts under every name but that of an id or a position.
func (sc *scanner) queryParameter(name string, i int) {
	field := sc.field(i, maxJudged)
	if n := strings.IndexAny(field, `&<>\`); n >= 0 {
		field = field[:n]
	}
	value, s := strings.TrimRight(field, ".,;:)]"), signOf(name)
	switch lower := strings.ToLower(name); {
	case s >= tokenSign, lower == "sig", lower == "signature", lower == "auth":
		s = passwordSign
	case s != noSign, lower == "code", lower == "app_id":
		s = max(s, weakSign)
	case isGenerated(value) && !describes(lastWord(name)) && !marksPosition(lastWord(name)) && !hasAnySuffix(lower, "id", "token"):
		s = faintSign
	}
	sc.judge(s, i, i+len(value))
}

// field returns the shell word at i, cut to limit bytes. An escaped line break ends it too.
func (sc *scanner) field(i, limit int) string {
	i = min(i, len(sc.line))
	end := i
	for ; end < len(sc.line) && end-i < limit && isFieldByte(sc.line[end]); end++ {
		if sc.line[end] == '\\' && (sc.at(end+1) == 'n' || sc.at(end+1) == 'r') {
			break
		}
	}
	return sc.line[i:end]
}

// fieldEnd returns the end of the shell word at i, however long. It reads each word once, as a word may hold many secrets.
func (sc *scanner) fieldEnd(i int) int {
	if i < sc.longField.Start || i > sc.longField.End {
		sc.longField = Span{i, i + len(sc.field(i, len(sc.line)))}
	}
	return sc.longField.End
}

// userInfo masks the password of the URL whose authority starts at i. People
// leave @, / and # in passwords unescaped, which is often why the task failed.
func (sc *scanner) userInfo(scheme string, i int) {
	end := i
	for end < len(sc.line) && end-i < maxLookahead && isFieldByte(sc.line[end]) && !strings.HasPrefix(sc.line[end:], "://") {
		end++
	}
	rest := sc.line[i:end]
	colon := strings.IndexAny(rest, ":/?[")
	if colon < 0 || rest[colon] != ':' || !strings.Contains(rest[colon:], "@") {
		// A token can stand alone in the place of the user.
		user, _, ok := strings.Cut(rest, "@")
		if ok && strings.Contains(scheme, "http") && !strings.Contains(user, "/") {
			sc.judge(weakSign, i, i+len(user))
		}
		return
	}
	password := rest[colon+1:]
	if hasAnyPrefix(password, "@", "x-oauth-basic@") {
		sc.judge(weakSign, i, i+colon)
	}
	port := len(password) - len(strings.TrimLeft(password, "0123456789"))
	isDatabase := (strings.Contains(scheme, "sql") || scheme == "postgres") && !strings.ContainsAny(rest, "?;,")
	if port > 0 && port <= 5 && !isDatabase && strings.IndexByte("/?;,", password[port]) >= 0 {
		return
	}
	at := strings.IndexByte(password, '@')
	host, hostEnds := password[at:], "?,;"
	if strings.HasPrefix(scheme, "http") {
		hostEnds += "/" // only web paths commonly hold an @
	}
	if n := strings.IndexAny(host, hostEnds); n >= 0 {
		host = host[:n]
	}
	at += strings.LastIndexByte(host, '@')
	if !strings.HasPrefix(password[at:], "@sha256:") {
		sc.add(i+colon+1, i+colon+1+at)
	}
}

// webhook masks the part of a chat webhook's path that grants access.
func (sc *scanner) webhook(i int) {
	rest := sc.field(i, maxJudged)
	if !strings.Contains(rest, "hook") && !strings.Contains(rest, "/bot") {
		return
	}
	for _, marker := range [...]string{
		"hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/",
		"discord.com/api/webhooks/", "discordapp.com/api/webhooks/", ".webhook.office.com/webhookb2/",
		"api.telegram.org/bot", "hooks.zapier.com/hooks/catch/",
	} {
		if at := strings.Index(rest, marker); at >= 0 && !strings.Contains(rest[:at], "/") {
			start := i + at + len(marker)
			sc.add(start, sc.trimClosers(start, sc.fieldEnd(start)))
			return
		}
	}
	// Any other hook's path grants access too, but only its generated parts are hidden.
	address, _, _ := strings.Cut(rest, "?")
	isHook := false
	for part := range strings.SplitSeq(address, "/") {
		if isHook {
			sc.judge(weakSign, i, sc.trimClosers(i, i+len(part)))
		}
		isHook = isHook || hasAnySuffix(part, "hook", "hooks") || hasAnyPrefix(part, "hooks.", "webhook")
		i += len(part) + 1
	}
}

// urlPath masks a key in the path of the URL at i. An id follows the name of its collection, as in
// /v2/orders/ID. So a generated part is a key where it follows the API's version, or a sensitive word.
func (sc *scanner) urlPath(i int) {
	address, _, _ := strings.Cut(sc.field(i, maxJudged), "?")
	previous := ""
	for part := range strings.SplitSeq(address, "/") {
		key := sc.line[i:min(i+len(part), sc.skip(i, func(c byte) bool { return isNameByte(c) || c == '-' }))]
		isFile := sc.at(i+len(key)) == '.' && isLetter(sc.at(i+len(key)+1))
		if len(key) >= minTokenBytes && !isFile && precedesKey(previous) {
			sc.judge(weakSign, i, i+len(key))
		}
		previous, i = part, i+len(part)+1
	}
}

func precedesKey(part string) bool {
	isVersion := len(part) > 1 && part[0] == 'v' && isDigit(part[1]) && len(part) <= len("v1beta1")
	isCollection := strings.HasSuffix(part, "s")
	return isVersion || !isCollection && !strings.Contains(part, ".") && signOf(part) != noSign
}

// oracleLogin masks the password in user/password@service, where the service may be left out.
func (sc *scanner) oracleLogin(i int) {
	login := sc.field(i, maxJudged)
	slash, at := strings.IndexByte(login, '/'), strings.LastIndexByte(login, '@')
	if at < 0 {
		at = len(login)
	}
	if 0 < slash && slash < at && !sc.quoted(passwordSign, i+slash+1) {
		sc.add(i+slash+1, i+at)
	}
}
