package redact

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"
)

// admits reports whether a value is a secret, where it has this sign.
func (s sign) admits(value string) bool {
	if scheme, credential, _ := strings.Cut(value, " "); s == headerSign && isAuthScheme(scheme) {
		s, value = passwordSign, credential
	}
	if scheme, isPrefix := strings.CutSuffix(value, " "); isPrefix && isAuthScheme(scheme) { // as in "Bearer " + token
		return false
	}
	if s == noSign || strings.TrimSpace(value) == "" || isPlaceholder(value) || isLocation(value) || isSentence(value) {
		return false
	}
	switch {
	case s == passwordSign:
		return !namesAVariable(value) && !isTaskState(value)
	case isNameWithSlashes(value):
		return false
	case s >= tokenSign:
		isKeyword := len(value) <= 8 && all(value, isUpper) // a parser's token, or a currency's
		return len(value) >= 4 && !isKeyword && !isStatus(value) && !isQuantity(value) && !namesAVariable(value)
	case strings.ContainsAny(value, " \n"):
		return false
	}
	return isMixed(value) || s >= weakSign && (isLongCode(value) || hasSymbols(value)) || s >= looseSign && hasCodeOf(value, 7)
}

// IsKeyFor reports whether a value looks like a key that a client of this name is given. A table or a file is given an id.
func IsKeyFor(client, value string) bool {
	return faintSign.admits(value) && isGenerated(value) && !describes(lastWord(client))
}

// MayBeKeyIn reports whether a value that has nothing but the name of its file to go by looks like a key.
func MayBeKeyIn(stem, value string) bool { return LooksIssued(value) && !describes(lastWord(stem)) }

// LooksIssued reports whether text has a word that looks like a generated key, whatever stands around it.
// Many ids look so too, which is why that alone masks nothing.
func LooksIssued(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isTokenByte(byte(r)) }) {
		if weakSign.admits(word) {
			return true
		}
	}
	return false
}

// someRun reports whether one of the runs of letters and digits in s is long enough, and passes the test.
func someRun(s string, length int, test func(run string) bool) bool {
	start := 0
	for i := 0; i <= len(s); i++ {
		if i < len(s) && (isLetter(s[i]) || isDigit(s[i])) {
			continue
		}
		if i-start >= length && test(s[start:i]) {
			return true
		}
		start = i + 1
	}
	return false
}

// isMixed reports whether s mixes capitals and small letters with digits, or more often than CamelCase does.
func isMixed(s string) bool {
	return someRun(s, 8, func(run string) bool {
		return some(run[1:], isUpper) && some(run, isLower) && (some(s, isDigit) || len(run) >= 12 && !isMadeOfWords(run))
	})
}

// isGenerated is the test for a word that has no name of its own.
func isGenerated(s string) bool { return len(s) >= 12 && isMixed(s) && !isMadeOfWords(s) }

// isMadeOfWords reports whether most of s is words that could be pronounced, as in S3ToRedshiftOperator.
func isMadeOfWords(s string) bool {
	inWords, others := 0, 0
	for i := 0; i < len(s); {
		start, vowels, consonants, longestCluster := i, 0, 0, 0
		for ; i < len(s) && (i == start || isLower(s[i]) && isLetter(s[start])); i++ {
			if consonants++; strings.IndexByte("aeiouyAEIOU", s[i]) >= 0 {
				vowels, consonants = vowels+1, 0
			}
			longestCluster = max(longestCluster, consonants)
		}
		switch length := i - start; {
		case length >= 4 && 5*vowels >= length && longestCluster <= 4:
			inWords += length
		case isLetter(s[start]) || isDigit(s[start]):
			others += length
		}
	}
	return inWords >= others
}

// hasCodeOf reports whether s has a run of letters and digits together that is no timestamp.
func hasCodeOf(s string, length int) bool {
	return someRun(s, length, func(run string) bool { return some(run, isDigit) && some(strings.Trim(run, "0123456789TZ"), isLetter) })
}

func isLongCode(s string) bool {
	isUUID := len(s) == 36 && strings.Count(s, "-") == 4 && strings.Trim(s, "0123456789abcdefABCDEF-") == ""
	isPadded := len(s) >= 12 && len(s)%4 == 0 && strings.HasSuffix(s, "=") && all(s, isBase64)
	return isUUID || isPadded || hasCodeOf(s, 14)
}

func hasSymbols(s string) bool {
	isAddress := strings.Contains(s, "@") && strings.Contains(s, ".")
	return len(s) >= 8 && strings.ContainsAny(s, "!@#$^&*") && some(s, isLetter) && some(s, isDigit) && !isAddress
}

// isPlaceholder reports whether a value only stands for a secret: a mask, a template or a variable.
func isPlaceholder(s string) bool {
	if s == "" {
		return false
	}
	last := s[len(s)-1]
	switch s[0] {
	case '*':
		return strings.Trim(s, "*") == "" || strings.HasPrefix(s, Mask)
	case '{':
		if hasAnyPrefix(s, "{{", "{%") {
			return true
		}
		field := strings.Trim(s, "{}")
		return len(field) < 2 || isLetter(field[0]) && !isMixed(field) &&
			(last != '}' || strings.ContainsAny(field, ".([") || all(field, isNameByte) && !hasCodeOf(field, 7))
	case '$':
		name := s[1:]
		return hasAnyPrefix(name, "{", "(", "env:") ||
			all(name, isNameByte) && (name == strings.ToUpper(name) || name == strings.ToLower(name) && !some(name, isDigit))
	case '<':
		return last == '>' && !isGenerated(s) || strings.Contains(s, " object at 0x")
	case '%':
		return s == "%s" || s == "%r" || strings.HasPrefix(s, "%(") || last == '%' && all(strings.Trim(s, "%"), isNameByte)
	}
	isTemplate := strings.Contains(s, "{{") || strings.Contains(s, "{") && strings.Contains(s, "}") && !hasCodeOf(s, 7) && !hasSymbols(s)
	return isTemplate && !isMixed(s) || s == "..." || s == "…" || strings.EqualFold(strings.Trim(s, "[]"), "redacted")
}

// isStatus names values that say how things stand with a secret or a task, or give a type.
func isStatus(s string) bool {
	switch strings.ToLower(s) {
	case "", "none", "null", "nil", "true", "false", "yes", "no", "str", "int", "bytes", "bool", "any", "string", "text", "varchar",
		"undefined", "unset", "empty", "missing", "required", "expired", "invalid", "incorrect", "failed", "denied",
		"ok", "set", "not", "eof", "await", "lambda", "secretstr", "hidden", "masked", "?", "done", "valid", "passed", "bearer":
		return true
	}
	return isTaskState(s)
}

// isTaskState matters because tasks have names such as rotate_password.
func isTaskState(s string) bool {
	switch s {
	case "success", "failed", "running", "queued", "scheduled", "skipped", "deferred", "removed", "upstream_failed", "up_for_retry", "up_for_reschedule":
		return true
	}
	return false
}

// isQuantity is true of counts, rates and dates, and not of a long number.
func isQuantity(s string) bool {
	return strings.Trim(s, "0123456789.,:+-%/ TZ") == "" && (len(s) < 6 || !all(s, isDigit))
}

// isFunctionWord names words that show a sentence, or an expression.
func isFunctionWord(s string) bool {
	switch s {
	case "is", "or", "and", "to", "for", "must", "with", "was", "flag", "option", "argument", "requires", "via", "on", "in",
		"the", "a", "of", "if", "has", "be", "cannot":
		return true
	}
	return false
}

// isPlainWord reports whether s is spelt like a word of a sentence.
func isPlainWord(s string) bool {
	return s != "" && len(s) <= 15 && isLetter(s[0]) && (all(s[1:], isLower) || all(s, isUpper))
}

// isSentence is true of a label or a complaint, as in {"password": "This field is required."}.
func isSentence(s string) bool {
	if strings.Count(s, " ") < 2 || !isUpper(s[0]) || hasCodeOf(s, 7) {
		return false
	}
	return strings.HasSuffix(s, ".") || !some(s, isDigit) && slices.ContainsFunc(strings.Fields(s), isFunctionWord)
}

// namesAVariable is true of DB_PASSWORD, which says where a secret is kept.
func namesAVariable(s string) bool {
	return strings.Contains(s, "_") && all(s, func(c byte) bool { return isUpper(c) || c == '_' }) && signOf(s) != noSign
}

// isLocation is true of a URL, whose secret parts are found by their own places, and of a file's path.
func isLocation(s string) bool {
	scheme, _, isURL := strings.Cut(s, "://")
	if isURL && all(scheme, func(c byte) bool { return isWordByte(c) || c == '+' || c == ':' }) || hasAnyPrefix(s, "./", "../", "~/", "arn:", "projects/", `C:\`) {
		return true
	}
	switch path.Ext(s) {
	case ".json", ".pem", ".p8", ".p12", ".key", ".txt", ".csv", ".parquet", ".gz", ".yaml", ".yml", ".sql", ".py":
		return true
	}
	// Base64 can start with a slash too, but soon has capitals.
	return len(s) > 4 && s[0] == '/' && all(s[1:4], isLower) && strings.Count(s, "/") > 1
}

// isNameWithSlashes is true of prod/warehouse/db, and not of base64.
func isNameWithSlashes(s string) bool {
	first, _, found := strings.Cut(strings.TrimPrefix(s, "/"), "/")
	return found && !some(first, isUpper) && !hasCodeOf(first, 7) && (len(first) >= 3 && !isGenerated(s) || !isMixed(s))
}

func isBasicCredential(s string) bool {
	decoded, err := base64.StdEncoding.DecodeString(s)
	return err == nil && len(decoded) > 3 && strings.Contains(string(decoded), ":")
}

func isAuthScheme(s string) bool {
	switch strings.ToLower(s) {
	case "basic", "bearer", "token", "digest", "negotiate", "ntlm", "apikey", "api-key", "key", "oauth", "ssws",
		"splunk", "bot", "jwt", "sharedkey", "geniekey", "aws", "aws4-hmac-sha256":
		return true
	}
	return false
}

func isCookieAttribute(s string) bool {
	switch strings.ToLower(s) {
	case "path", "domain", "expires", "max-age", "samesite":
		return true
	}
	return false
}
