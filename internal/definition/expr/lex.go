package expr

import (
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"
)

// tokens finds what matters before parsing. A string matches even when it is
// not closed, so that no text is scanned twice.
var tokens = regexp.MustCompile(strings.Join([]string{
	`[rR](?s:""".*?(?:"""|$)|'''.*?(?:'''|$)|"[^"]*"?|'[^']*'?)`,
	`(?s:"""(?:\\.?|[^\\])*?(?:"""|$)|'''(?:\\.?|[^\\])*?(?:'''|$))`,
	`(?s:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)`,
	`//.*`,
	"`[^`]+`",
	`0[xX][[:xdigit:]]+|\d+[uU]`,
	`(?:\d*\.)?\d+(?:[eE][+-]?\d+)?`,
	`[\pL_][\pL\pM\pN_\x{200C}\x{200D}]*`,
	`[{}]`,
}, "|"))

// closingBrace returns the index of the } that ends the expression at the start
// of text, or -1.
func closingBrace(text string) int {
	for at, depth := 0, 0; ; {
		span := tokens.FindStringIndex(text[at:])
		if span == nil {
			return -1
		}
		switch text[at+span[0]] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return at + span[0]
			}
		}
		at += span[1]
	}
}

// CEL's parser would round a decimal to a float, and refuses reserved words and
// names outside ASCII. Such tokens pass through it masked as identifiers.
const maskPrefix = "_x"

var (
	masked        = regexp.MustCompile(`\b` + maskPrefix + `(?:[0-9a-f]{2})+\b`)
	reservedWords = regexp.MustCompile(`^(?:as|break|const|continue|else|for|function|if|import|let|loop|namespace|package|return|var|void|while)$`)
)

func mask(token string) string {
	if !needsMask(token) {
		return token
	}
	return " " + maskPrefix + hex.EncodeToString([]byte(token)) + " "
}

func needsMask(token string) bool {
	switch {
	case token[0] == '`':
		return true
	case strings.ContainsAny(token, `"'/`):
		return false
	case isNumber(token) && token[0] != '_':
		return !strings.ContainsAny(token, "xXuU") && (len(token) > 18 || strings.ContainsAny(token, ".eE"))
	default:
		isASCII := utf8.RuneCountInString(token) == len(token)
		return !isASCII || strings.HasPrefix(token, maskPrefix) || reservedWords.MatchString(token)
	}
}

func unmask(identifier string) string {
	if digits, ok := strings.CutPrefix(identifier, maskPrefix); ok {
		if token, err := hex.DecodeString(digits); err == nil && len(token) > 0 {
			return string(token)
		}
	}
	return identifier
}

// nameOf returns the variable or field that an identifier stands for.
func nameOf(identifier string) string {
	return strings.Trim(unmask(strings.TrimPrefix(identifier, ".")), "`")
}

// isNumber tells whether a token, masked or not, is a number.
func isNumber(token string) bool {
	token = strings.TrimPrefix(unmask(token), ".")
	return token != "" && '0' <= token[0] && token[0] <= '9'
}
