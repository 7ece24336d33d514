package convert

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dagwright/internal/hardcoded"
	"dagwright/internal/python/syntax"
	"dagwright/internal/redact"
)

// copyMode returns the permissions for the copy of a file. A private folder makes the files in it private.
func (c *converter) copyMode(name string) fs.FileMode {
	info, err := c.repo.Stat(name)
	if err != nil {
		return 0o600
	}
	mode := info.Mode().Perm()
	if c.isPrivate(path.Dir(name)) {
		mode &^= 0o077
	}
	return mode
}

// isPrivate reports whether other users are kept out of a folder. The root does not count, as it is often a home or a temporary folder.
func (c *converter) isPrivate(folder string) bool {
	private, known := c.private[folder]
	if !known && folder != "." {
		info, err := c.repo.Stat(folder)
		private = err != nil || info.Mode()&0o001 == 0 || c.isPrivate(path.Dir(folder))
		c.private[folder] = private
	}
	return private
}

// holdsKeys reports whether a file is there to hold secrets, or holds one that cannot be masked in place.
func holdsKeys(name string, data []byte) bool {
	// Without its zero bytes, UTF-16 and much of a binary file reads as ASCII.
	text := string(bytes.ReplaceAll(data, []byte{0}, nil))
	if redact.IsKeyFile(name) || strings.Contains(text, "PRIVATE KEY-----") || isBareKey(name, text) {
		return true
	}
	// Compressed bytes spell a short name now and then, but not with a printable value after it.
	return len(text) < len(data) && slices.ContainsFunc(redact.Find(text), func(s redact.Span) bool {
		start := text[s.Start:min(s.End, s.Start+6)]
		return (len(start) == 6 || 3*len(text) < 2*len(data)) && !strings.ContainsFunc(start, func(r rune) bool { return r < ' ' || r > '~' })
	})
}

// isBareKey reports whether a file is only values, with no name inside to judge them by, and one may be a key.
// Either the path says so, as token.txt and secrets/warehouse.txt do, or the value looks generated.
func isBareKey(name, text string) bool {
	const longest, mostValues = 8192, 4 // A longer list of generated words is one of ids.
	if len(text) > longest {
		return false
	}
	var values []string
	for line := range strings.Lines(strings.ToValidUTF8(text, "")) {
		value := strings.TrimPrefix(strings.Trim(line, " \t\r\n\"'\ufeff"), "Bearer ")
		if value == "" || value[0] == '#' {
			continue
		}
		if strings.ContainsAny(value, " \t{") {
			return false
		}
		values = append(values, value)
	}
	// Base64 is wrapped at 64 or 76 columns.
	isOneWrapped := len(values) > mostValues && (len(values[0]) == 64 || len(values[0]) == 76) && len(values[len(values)-1]) <= len(values[0])
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return slices.ContainsFunc(values, func(value string) bool {
		isNamed := redact.Holds(stem, value) || redact.Holds(path.Base(path.Dir(name)), value)
		isRecord := strings.ContainsAny(strings.TrimRight(value, "="), ",;=<")
		looksIssued := !isRecord && redact.MayBeKeyIn(stem, value)
		return isNamed && (len(values) == 1 || looksIssued) || looksIssued && (len(values) <= mostValues || isOneWrapped)
	})
}

// masked returns a text file with a mask for each secret, or nil if it has none. Any encoding that extends ASCII will do.
func masked(name string, data []byte) []byte {
	if bytes.IndexByte(data, 0) >= 0 {
		return nil
	}
	text, tree := string(data), (*syntax.Module)(nil)
	if path.Ext(name) == ".py" {
		if parsed, err := syntax.ParseBytes(name, data); err == nil {
			text, tree = parsed.File.Text, parsed
		}
	}
	secrets := hardcoded.Spans(text, tree)
	if len(secrets) == 0 {
		return nil
	}
	text = redact.Apply(text, secrets)
	if tree != nil {
		if encoded, err := tree.File.Encode(text); err == nil {
			return encoded
		}
	}
	return []byte(text)
}
