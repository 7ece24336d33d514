package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// translations gives the words of other languages for the English ones that make a name sensitive. They are
// put into English first, so every syntax and every rule about values holds for them too. A word that also
// means a table's key, such as "clave", is a key and no password.
var translations = [...]struct{ english, others string }{
	{"password", `passwort kennwort wachtwoord contraseña contrasena senha motdepasse mdp hasło haslo heslo geslo lozinka
		şifre sifre parola parolă jelszó jelszo lösenord losenord passord adgangskode salasana slaptažodis sandi matkhau
		пароль парола лозинка 密码 密碼 口令 パスワード 暗証番号 비밀번호 패스워드 סיסמה รหัสผ่าน पासवर्ड`},
	{"secret", "secreto secreta segredo segreto geheimnis sekret секрет 密钥 密鑰 秘钥 シークレット 시크릿"},
	{"token", "jeton токен 令牌 トークン 토큰"},
	{"key", "clave chave chiave clé clef schlüssel schluessel sleutel klucz klíč anahtar nyckel ключ"},
}

// A foreignWord has a letter beyond ASCII, the first of them at this offset.
type foreignWord struct {
	word, english string
	offset        int
}

type dictionary struct {
	ascii    map[string]string
	byLetter map[rune][]foreignWord // by the letter at offset, in both cases
}

var languages = sync.OnceValue(func() dictionary {
	d := dictionary{ascii: map[string]string{}, byLetter: map[rune][]foreignWord{}}
	for _, row := range translations {
		for word := range strings.FieldsSeq(row.others) {
			offset := strings.IndexFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
			if offset < 0 {
				d.ascii[word] = row.english
				continue
			}
			letter, _ := utf8.DecodeRuneInString(word[offset:])
			for _, r := range slices.Compact([]rune{letter, unicode.ToUpper(letter)}) {
				d.byLetter[r] = append(d.byLetter[r], foreignWord{word, row.english, offset})
			}
		}
	}
	return d
})

// inEnglish translates a lowered word of ASCII letters, or returns it.
func inEnglish(word string) string { return cmp.Or(languages().ascii[word], word) }

func hasForeignWord(name string) bool {
	var buffer [12]string
	return len(name) <= maxNameBytes && slices.ContainsFunc(appendWords(buffer[:0], name), func(word string) bool { return inEnglish(word) != word })
}

// foreignWordAt finds the word of the dictionary whose first letter beyond ASCII is at i.
func foreignWordAt(s string, i int) (english string, at Span, found bool) {
	letter, _ := utf8.DecodeRuneInString(s[i:])
	for _, w := range languages().byLetter[letter] {
		start, end := i-w.offset, i-w.offset+len(w.word)
		if start >= 0 && end <= len(s) && strings.EqualFold(s[start:end], w.word) {
			return w.english, Span{start, end}, true
		}
	}
	return "", Span{}, false
}

// nameInEnglish translates the words of a name that have letters beyond ASCII.
func nameInEnglish(name string) string {
	for i := 0; i < len(name); i++ {
		if name[i] < utf8.RuneSelf {
			continue
		}
		if english, at, found := foreignWordAt(name, i); found {
			name, i = name[:at.Start]+"_"+english+"_"+name[at.End:], at.Start+len(english)
		}
	}
	return name
}
