package redact

import (
	"slices"
	"strings"
)

// named masks the value that goes with the word at start:end, if the word gives a sign.
func (sc *scanner) named(start, end int) {
	name := sc.line[start:end]
	if sc.at(end) == ' ' && sc.afterKeyword(name, end+1) {
		return
	}
	s := sc.signAt(start, end)
	if strings.HasSuffix(name, "-stdin") && SensitiveKey(strings.TrimSuffix(name, "-stdin")) {
		sc.piped(start, passwordSign)
		sc.lastArgument(end)
	}
	if s == noSign || hasAnySuffix(strings.ToLower(name), "auth", "login", "credentials") && sc.loginPair(end) {
		return
	}
	closing := sc.quote(end)
	i := end + len(closing)
	if closing != "" && sc.at(i) == ']' {
		i++
	}
	i = sc.skipDecoration(sc.skip(i, isSpace))
	switch c, next := sc.at(i), sc.at(i+1); {
	case c == '=' && next == '=':
		sc.quoted(min(s, looseSign), sc.skip(i+2, isSpace))
	case c == ':' && (next == '-' || next == '=') && sc.at(start-1) == '{': // ${DB_PASSWORD:-default}
		value, _, _ := strings.Cut(sc.field(i+2, maxJudged), "}")
		sc.judge(s, i+2, i+2+len(value))
	case c == '=':
		sc.assigned(start, s, i, i+1)
	case c == ':' && next == '=', c == '-' && next == '>':
		sc.assigned(start, s, i, i+2)
	case c == ':' && (sc.at(start-1) == ':' && isNameByte(sc.at(start-2)) || next == ':'):
		// In arn:aws:secretsmanager:...:secret:NAME and password::text the word is no key.
		sc.judge(faintSign, i+1, sc.bareEnd(i+1))
	case c == ':':
		sc.labelled(start, s, i+1, closing != "")
	case sc.at(sc.skipBack(start, func(c byte) bool { return isWordByte(c) || c == ':' })-1) == '<' && sc.element(s, i):
	default:
		sc.mentioned(start, end, s, i)
	}
}

// skipDecoration steps over what stands between a label and its colon, as in "**Password**:" and "password (plain):".
func (sc *scanner) skipDecoration(i int) int {
	end := sc.skip(i, func(c byte) bool { return c == '*' || c == '.' || c == ' ' })
	if remark := sc.skip(end+1, isLetter); sc.at(end) == '(' && sc.at(end-1) == ' ' && sc.at(remark) == ')' {
		end = remark + 1
	}
	if sc.at(end) == ':' && sc.at(end+1) == ' ' {
		return end
	}
	return i
}

// signAt also weighs what stands beside a name.
func (sc *scanner) signAt(start, end int) sign {
	name := sc.line[start:end]
	lower, before := strings.ToLower(name), sc.wordBefore(start)
	switch s := signOf(name); {
	case strings.Contains(lower, "azure.account.key.") || strings.Contains(lower, "azure.sas."):
		return passwordSign // Hadoop puts the account's name last
	case lower == "key" && before != "": // "API key: ..."
		return min(signOfKey(before), tokenSign)
	case lower == "passe" && before == "de":
		return passwordSign
	case lower == "token" && marksPosition(before): // "Unexpected token: ..."
		return noSign
	case (s == weakSign || s > weakSign && strings.HasSuffix(lower, "key") && isDigit(sc.at(end+len(" = ")))) && startsCondition(before):
		return faintSign // a column, whose value may be a hash
	case s == faintSign && sc.startsLine(start) && lower != "key" && lower != "login":
		return weakSign // a setting, and so no column
	default:
		return s
	}
}

func startsCondition(word string) bool {
	return word == "where" || word == "and" || word == "or" || word == "on"
}

// assigned masks the value of name=value, given where the operator starts and ends.
func (sc *scanner) assigned(start int, s sign, operator, i int) {
	if sc.at(i) == '>' {
		i++
	}
	value := sc.skip(i, isSpace)
	isEmpty := value > i && i == operator+1 && !isSpace(sc.at(operator-1)) && sc.quote(value) == ""                      // as in "password= host=db"
	isUnpacked := sc.at(start-2) == ',' && isSpace(sc.at(operator-1)) && sc.startsLine(sc.skipBack(start-2, isNameByte)) // user, password = ...
	if isUnpacked {
		sc.nearby(start, i)
	}
	if isEmpty || isUnpacked {
		s = min(s, faintSign)
	}
	if sc.delimited(s, value) {
		return
	}
	end := sc.bareEnd(value)
	name, text := strings.TrimRight(sc.line[start:operator], " "), sc.line[value:end]
	// An indented "self.token = token" is code, where the same at the margin may be a setting.
	isHandedOn := value > i && start > 0 && sc.startsLine(start) && all(text, isNameByte) && !some(text, isDigit) && lastWord(text) == lastWord(name)
	switch {
	case text == `\`:
		sc.item = s
	case sc.isCode(value, end):
		sc.fallback(s, value)
	case isStatus(text), isHandedOn, isEmpty && strings.Contains(text, "="):
	case (name == "PWD" || name == "OLDPWD") && (text[0] == '/' || strings.Contains(text, `:\`)):
	case value > i && sc.startsLine(start):
		sc.judge(s, value, sc.phraseEnd(s, value, end))
	default:
		sc.judge(s, value, end)
	}
}

// labelled masks the value of "name: value". Sentences have that form too.
func (sc *scanner) labelled(start int, s sign, i int, quotedName bool) {
	i = sc.skip(i, isSpace)
	if rest := sc.line[i:]; len(rest) <= len("|-") && strings.Trim(rest, "|>-+") == "" {
		if sc.block = (block{sign: s, column: start, isText: rest != ""}); quotedName {
			sc.member = s
		}
		return
	}
	if tag := sc.skip(i+1, isLetter); (sc.at(i) == '!' || sc.at(i) == '&') && sc.at(tag) == ' ' { // YAML's tags and anchors
		if sc.startsLine(start) {
			i = tag + 1
		} else {
			sc.judge(min(s, looseSign), tag+1, sc.bareEnd(tag+1))
		}
	}
	if sc.delimited(s, i) {
		return
	}
	end := sc.bareEnd(i)
	text := sc.line[i:end]
	if next := sc.skip(end, isSpace); next > end && sc.at(next) == '=' {
		sc.delimited(s, sc.skip(next+1, isSpace)) // password: str = "..."
		return
	}
	word, isSetting := strings.TrimRight(text, ".:"), sc.startsLine(start)
	isVariable := quotedName && all(text, isNameByte) && !all(text, isDigit) && !isGenerated(text) // in a dict display
	switch {
	case sc.isCode(i, end):
		sc.fallback(s, i)
	case isStatus(word), isVariable, len(text) < 4, hasAnySuffix(text, ":", "Error", "Exception"):
	case isSetting && sc.phraseEnd(s, i, end) > end:
		sc.judge(s, i, sc.phraseEnd(s, i, end))
	case isPlainWord(word) && (s != passwordSign || word != text || sc.startsSentence(end)):
		sc.nearby(start, i)
	case s == tokenSign && !isSetting && (!some(text, isDigit) || isMadeOfWords(text)), isMadeOfWords(text) && sc.endsComplaint(start):
		sc.judge(looseSign, i, end) // "could not refresh token: invalid_grant"
	default:
		sc.judge(s, i, end)
	}
}

// endsComplaint reports whether the name at i ends a phrase such as "Failed to read the password", after which a reason follows.
func (sc *scanner) endsComplaint(i int) bool {
	phrase := strings.ToLower(sc.line[sc.skipBack(i, func(c byte) bool { return isLetter(c) || c == ' ' }):i])
	isNegated := slices.ContainsFunc([]string{"failed to ", "unable to ", "not "}, func(start string) bool { return strings.Contains(phrase, start) })
	return isNegated && !strings.Contains(phrase, " with ") && !strings.Contains(phrase, " using ")
}

// delimited masks a value that has its own syntax (a string, brackets, a header), and reports whether the one at i has.
func (sc *scanner) delimited(s sign, i int) bool {
	switch c := sc.at(i); {
	case sc.quoted(s, i):
	case c == '(' || c == '[' || c == '{' && (i+1 == len(sc.line) || sc.quote(sc.skip(i+1, isSpace)) != ""):
		if word := strings.Trim(sc.field(i, maxJudged), "([]),"); isGenerated(word) && !strings.ContainsAny(word, "([") {
			at := i + strings.Index(sc.line[i:], word)
			sc.judge(s, at, at+len(word))
		} else if i >= sc.bracketed {
			sc.brackets = brackets{sign: min(s, passwordSign), lines: maxBracketLines}
			sc.insideBrackets(i)
		}
	case s >= headerSign:
		sc.header(s, i)
	default:
		return false
	}
	return true
}

// phraseEnd returns the end of a setting's password that has spaces, or end if the rest of the line is a sentence or code.
func (sc *scanner) phraseEnd(s sign, i, end int) int {
	rest, _, _ := strings.Cut(sc.line[i:], " #")
	if s != passwordSign || strings.ContainsAny(rest, `=:,(["'{+`) {
		return end
	}
	for word := range strings.FieldsSeq(rest) {
		if isFunctionWord(strings.ToLower(word)) || isStatus(word) {
			return end
		}
	}
	return max(end, i+len(strings.TrimRight(rest, " \t")))
}

// startsSentence reports whether another word, and not another key, follows position i.
func (sc *scanner) startsSentence(i int) bool {
	end := sc.skip(i+1, isNameByte)
	return sc.at(i) == ' ' && end > i+1 && sc.at(end) != '=' && sc.at(end) != ':'
}

// fallback masks the string that stands in when the look-up at i finds nothing, or a generated one that it is given.
func (sc *scanner) fallback(s sign, i int) {
	rest := sc.line[i:min(len(sc.line), i+maxJudged)]
	for _, operator := range [...]string{" or ", " else ", " || ", " ?? ", "default("} {
		if n := strings.Index(rest, operator); n >= 0 && !strings.Contains(rest[:n], "=") {
			sc.quoted(s, i+n+len(operator))
		}
	}
	sc.nearby(i, i)
}

// element masks the text of <password>...</password>, given a place in its first tag, and reports whether it is an element.
func (sc *scanner) element(s sign, i int) bool {
	n := strings.IndexAny(sc.line[i:], "<>")
	if n < 0 || sc.line[i+n] == '<' {
		return false
	}
	i += n + 1
	if strings.HasPrefix(sc.line[i:], "<![CDATA[") {
		i += len("<![CDATA[")
		return sc.judge(s, i, sc.skip(i, func(c byte) bool { return c != ']' && c != '<' }))
	}
	end := sc.skip(i, func(c byte) bool { return c != '<' })
	return sc.at(end+1) == '/' && sc.judge(s, i, end)
}

// mentioned handles a name that no operator ties to a value. What follows it starts at i.
func (sc *scanner) mentioned(start, end int, s sign, i int) {
	name, isQuoted, found := sc.line[start:end], sc.quote(end) != "", len(sc.spans)
	if word, _ := sc.labelBefore(sc.skipBack(start, func(c byte) bool { return isWordByte(c) || c == '/' })); word == "name" || word == "key" {
		sc.label = label{sign: s, lines: maxLabelLines}
		sc.valueBeforeLabel(start)
	} else if word == "kind" && name == "Secret" {
		sc.label = label{sign: passwordSign, lines: maxManifestLines, ofManifest: true}
	}
	switch c := sc.at(i); {
	case i == len(sc.line) && name[0] == '-' && strings.HasSuffix(strings.TrimRight(sc.line[:start], `"'`), "- "):
		sc.argument = s
	case c == ',' && isQuoted:
		if sc.at(i+1) == '"' {
			sc.cell(start, end, s, i)
		}
		sc.paired(start, s, sc.skip(i+1, isSpace))
	case isQuoted && (c == ')' || sc.at(i-1) == ']'):
		sc.fallback(s, i)
	case c == '(' && i == end && !hasAnyPrefix(name[strings.LastIndexByte(name, '.')+1:], "get", "fetch", "read", "load"):
		sc.quoted(min(s, looseSign), i+1) // set_password("...")
	case c == '/' && i == end && s >= tokenSign: // in a URL's path
		part, _, _ := strings.Cut(sc.field(i+1, maxJudged), "/")
		sc.judge(faintSign, i+1, i+1+len(part))
	case c == '|' || c == ',' || c == ';' || sc.at(end) == '\t' || i == len(sc.line):
		sc.cell(start, end, s, i)
	case i > end && !isQuoted:
		sc.spoken(start, end, s, i)
	}
	isDone := len(sc.spans) > found || strings.Contains(sc.line[i:min(len(sc.line), i+len(`, "***`))], Mask)
	if isDone || s < weakSign && hasAnySuffix(strings.ToLower(name), "key", "keys") {
		return
	}
	sc.alignedHeading(start, end, s)
	sc.nearby(start, end)
	if s == passwordSign && isPlainWord(name) {
		sc.stated(end)
	}
	if s == passwordSign || strings.EqualFold(name, ".logon") {
		sc.lastArgument(end)
	}
}

// stated masks the value that the rest of a sentence gives a password, as in "... of the reporting user was reset to hunter2".
func (sc *scanner) stated(i int) {
	const maxWords = 10
	previous, isValueNext := "", false
	for range maxWords {
		if i = sc.skip(i, isSpace); i == len(sc.line) {
			return
		}
		start := i + len(sc.quote(i))
		field := sc.field(start, maxJudged)
		word := strings.TrimRight(field, ".,;:)")
		isNameOrAddress := strings.ContainsAny(word, "=/:._-") && !hasSymbols(word)
		if isValueNext && !isNameOrAddress && sc.judge(looseSign, start, start+len(word)) || hasAnySuffix(field, ".", ",", ";") {
			return
		}
		word = strings.ToLower(word)
		isChange := word == "to" && slices.Contains([]string{"set", "reset", "changed", "updated", "rotated", "defaults"}, previous)
		isValueNext = isChange || word == "is" || word == "was" || word == "be" || isValueNext && (word == "now" || word == "still")
		previous, i = word, start+len(field)
		i += len(sc.quote(i))
	}
}

// paired masks the second of two strings where the first names it.
func (sc *scanner) paired(start int, s sign, i int) {
	opening := sc.skipBack(start, func(c byte) bool { return isWordByte(c) || isQuote(c) || c == '\\' })
	before := sc.line[:opening]
	_, _, after, _ := sc.stringAt(i)
	isFlag := sc.at(start) == '-'
	isPair := hasAnySuffix(before, "[(", ", (") && sc.at(after) == ')'
	isLookUp := hasAnySuffix(before, "get(", "getenv(", "env(", "env_var(", "set(", "setdefault(", "option(", "config(", "setProperty(", "header(")
	for _, keyword := range [...]string{"value=", "default=", "default_var=", "fallback="} {
		if strings.HasPrefix(sc.line[i:], keyword) {
			sc.quoted(s, i+len(keyword))
		}
	}
	switch {
	case isFlag && i == len(sc.line):
		sc.item = s
	case sc.at(after) == ':' || sc.at(i+1) == '-' || sc.at(i+1) == '/':
	case isFlag || isPair || isLookUp || s == headerSign && isAuthScheme(sc.field(i+1, 20)):
		sc.quoted(s, i)
	case sc.at(after) == ')' || sc.at(after) == ']':
		sc.quoted(min(s, looseSign), i)
	}
}

// loginPair masks the password in auth=("user", "password") and server.login(user, "password").
func (sc *scanner) loginPair(i int) bool {
	i = sc.skip(i, func(c byte) bool { return isQuote(c) || c == '=' || c == ':' || c == ' ' || c == '\\' })
	if sc.at(i) != '(' && sc.at(i) != '[' {
		return false
	}
	comma := i + 1 + strings.IndexAny(sc.line[i+1:min(len(sc.line), i+100)], ",()[]")
	return sc.at(comma) == ',' && sc.quoted(passwordSign, sc.skip(comma+1, isSpace))
}

// spoken masks a value that only a space parts from its name: a flag's argument,
// SQL's PASSWORD 'x', or a sentence such as "with password hunter2".
func (sc *scanner) spoken(start, end int, s sign, i int) {
	name := sc.line[start:end]
	isFlag, isPassword := name[0] == '-', strings.EqualFold(name, "password")
	if sc.line[i:] == `\` && isFlag {
		sc.item = s
		return
	}
	if (isFlag || isPassword || (!some(name, isLower) || !isPlainWord(name)) && s == passwordSign) && sc.quoted(s, i) {
		return
	}
	if owner := sc.field(i+len("for "), maxNameBytes); hasPrefixFold(sc.line[i:], "for ") && s == passwordSign { // the password for etl is ...
		after := sc.skip(i+len("for ")+len(owner), isSpace)
		if sc.at(after) == '=' && sc.quoted(s, sc.skip(after+1, isSpace)) {
			return
		} else if strings.HasPrefix(sc.line[after:], "is ") {
			i = after
		}
	}
	if hasAnyPrefix(sc.line[i:], "is ", "is: ") {
		i = sc.skip(i+len("is:"), isSpace)
	}
	i += len(sc.quote(i))
	valueEnd := sc.bareEnd(i)
	value := strings.TrimRight(sc.line[i:valueEnd], ".:")
	// A setting, as in .netrc's "login NAME password WORD", "ENV DB_PASSWORD WORD" and "aws configure set NAME WORD".
	before := sc.wordBefore(start)
	isSetting := isPassword && sc.wordBefore(sc.skipBack(start-1, isFieldByte)) == "login" || !isPlainWord(name) && (before == "set" || before == "env")
	switch {
	case value == "" || value[0] == '-' || isStatus(value) || isFunctionWord(value) || sc.isCode(i, valueEnd):
	case isFlag && value != strings.ToUpper(strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_")), isSetting:
		sc.judge(s, i, i+len(value))
	case isFlag || strings.Contains(strings.TrimRight(value, "="), "=") || isMadeOfWords(value) && s != passwordSign:
	case s == passwordSign:
		sc.judge(looseSign, i, i+len(value))
	case s == tokenSign && !strings.EqualFold(name, "secret") && !strings.Contains(name, "_"):
		sc.judge(weakSign, i, i+len(value))
	case s >= weakSign:
		sc.judge(faintSign, i, i+len(value))
	}
}

// returnedValue masks what a Python task returns, as Airflow logs it.
func (sc *scanner) returnedValue(s sign) {
	if _, value, found := strings.Cut(sc.line, "Returned value was: "); found {
		if i := len(sc.line) - len(value); !sc.delimited(s, i) {
			sc.judge(s, i, sc.bareEnd(i))
		}
	}
}

// afterKeyword masks what follows an HTTP scheme or SQL's IDENTIFIED.
func (sc *scanner) afterKeyword(word string, i int) bool {
	switch word {
	case "Bearer", "bearer", "Basic":
		value := strings.TrimRight(sc.line[i:sc.skip(i, isTokenByte)], ".")
		isBearer := word != "Basic" && len(value) >= 8 && (some(value, isDigit) || len(value) >= 20) && !strings.Contains(strings.TrimRight(value, "="), "=")
		if isBearer || isBasicCredential(value) {
			sc.add(i, i+len(value))
		}
		return true
	case "IDENTIFIED", "identified":
		if hasPrefixFold(sc.line[i:], "with ") {
			i = sc.skip(sc.skip(i+len("with "), isNameByte), isSpace)
		}
		if hasPrefixFold(sc.line[i:], "by ") && !sc.quoted(passwordSign, i+3) {
			s := looseSign
			if word == "IDENTIFIED" {
				s = passwordSign
			}
			sc.judge(s, i+3, sc.bareEnd(i+3))
		}
		return true
	}
	return false
}

// nearby is the last resort, for any syntax that the rest does not know: it masks the generated
// words around the name at start:end, except those that have a label of their own.
func (sc *scanner) nearby(start, end int) {
	const before, after = 60, 120
	i := max(sc.searched, sc.skipBack(max(0, start-before), isTokenByte))
	for i < min(len(sc.line), end+after) {
		from := i
		if i = sc.skip(i, isTokenByte); i-from < 12 {
			i++
			continue
		}
		word := strings.TrimRight(sc.line[from:i], ".")
		if sc.at(from-1) == '\\' && strings.IndexByte("nrtux", sc.line[from]) >= 0 {
			continue // it starts with an escape, and is judged once that is decoded
		}
		if !isGenerated(word) || strings.Contains(strings.TrimRight(word, "="), "=") || word[0] == '-' || strings.HasPrefix(word, "//") {
			continue
		}
		label, between := sc.labelBefore(from)
		isID := describes(label) || marksPosition(label) || strings.HasSuffix(label, "id") && !strings.HasSuffix(label, "valid")
		if !isID && (!strings.Contains(between, "=") || label == "value") {
			sc.judge(faintSign, from, from+len(word))
		}
	}
	sc.searched = max(sc.searched, i)
	sc.piped(start, looseSign)
}
