package redact

import "strings"

// minTokenBytes is the length of the shortest token known by its shape.
const minTokenBytes = 20

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-",
	"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ya29.", "GOCSPX-", "SG.", "hvs.", "hf_", "npm_",
	"pypi-AgE", "shpat_", "dckr_pat_", "dbtc_", "dbtu_", "pnu_", "pnb_", "glsa_", "dop_v1_", "ATATT",
}

// token masks the word at start:end if it has the shape of a vendor's token.
func (sc *scanner) token(start, end int) {
	if sc.at(start-1) == '\\' && sc.line[start] == 'n' {
		start++
	}
	if word := strings.TrimRight(sc.line[start:end], "."); isToken(word) {
		sc.add(start, start+len(word))
	}
}

func isToken(word string) bool {
	if len(word) < minTokenBytes {
		return false
	}
	switch word[:4] {
	case "AKIA", "ASIA":
		return len(word) == 20 && all(word, func(c byte) bool { return isUpper(c) || isDigit(c) })
	case "AIza":
		return len(word) >= 35
	case "dapi":
		return len(word) >= 36 && all(word[4:36], func(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' })
	}
	if strings.HasPrefix(word, "eyJ") {
		// A JSON Web Token has three parts. Airflow's file and page tokens have two.
		return strings.Count(word, ".") >= 2
	}
	for _, prefix := range tokenPrefixes {
		if word[0] == prefix[0] && word[1] == prefix[1] && strings.HasPrefix(word, prefix) {
			return hasRandomRun(word[len(prefix):])
		}
	}
	return false
}

// hasRandomRun tells a token's body from an id such as hf_daily_model_refresh_2024.
func hasRandomRun(s string) bool {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		if len(run) >= 24 || len(run) >= 10 && (some(run, isDigit) || some(run[1:], isUpper)) && some(run, isLetter) {
			return true
		}
	}
	return false
}

const (
	pemBegin = "-----BEGIN "
	pemEnd   = "-----END "
)

// keyState says whether the previous line left a private key open.
type keyState int

const (
	outsideKey keyState = iota
	insideKey
)

// privateKey masks the body of a PEM, OpenSSH or PGP private key and keeps its armour lines.
func (sc *scanner) privateKey(state *keyState) {
	if *state == insideKey {
		*state = sc.keyBodyLine()
	}
	for i := 0; ; {
		at := strings.Index(sc.line[i:], pemBegin)
		if at < 0 {
			return
		}
		i += at + len(pemBegin)
		label := sc.skip(i, func(c byte) bool { return isUpper(c) || c == ' ' })
		if !strings.Contains(sc.line[i:label], "PRIVATE KEY") {
			continue
		}
		i = sc.skip(label, func(c byte) bool { return c == '-' })
		end := sc.skip(i, func(c byte) bool { return !isQuote(c) })
		*state = insideKey
		if n := strings.Index(sc.line[i:end], pemEnd); n >= 0 {
			end, *state = i+n, outsideKey
		}
		if body := strings.TrimRight(sc.line[i:end], `\`); len(body) > len(`\\r\\n`) {
			sc.add(i, i+len(body))
		}
		i = end
	}
}

// keyBodyLine masks the base64 at the end of a line, after any log prefix or opening quote.
func (sc *scanner) keyBodyLine() keyState {
	line, _, closed := strings.Cut(sc.line, pemEnd)
	line = strings.TrimRight(line, " \t\"',+\\")
	line = strings.TrimSuffix(strings.TrimSuffix(line, `\n`), `\r`)
	start := len(line)
	for start > 0 && isBase64(line[start-1]) {
		start--
	}
	end := sc.skip(len(line), isBase64)
	isBody := end-start >= 16 || end > start && (end-start)%4 == 0 && !isPlainWord(line[start:])
	if isBody {
		sc.add(start, end)
	}
	isFiller := start == len(line) || strings.Contains(line, "Proc-Type:") || strings.Contains(line, "DEK-Info:") ||
		strings.Contains(line, "Version:") || strings.Contains(line, "Comment:")
	if closed || !isBody && !isFiller {
		return outsideKey
	}
	return insideKey
}
