package httpcall

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

var (
	credentialNames = regexp.MustCompile(`(?i)cookie|authoriz|authentic|secret|passw|credential|session|signature|token|(auth|key|sig|jwt)$`)
	// pagingNames are named like credentials, but a workflow needs their values.
	pagingNames = regexp.MustCompile(`(?i)(next|page)[-_]?(token|key)$|continuation|idempotency|rate-?limit`)

	// describingHeaders say what a call is, and not who may make it.
	describingHeaders = regexp.MustCompile(`(?i)^(accept.*|content-(type|language)|user-agent|host|origin|prefer|cache-control|.*-version)$`)
	// commonValue is what replies hold by chance: a short text, a word, a date, a region or a media type.
	commonValue = regexp.MustCompile(`^(.{0,7}|[A-Za-z][a-z]{0,13}|[A-Z]{0,14}|\d{4}-\d\d-\d\d([.-][a-z]+)?|[a-z]{2}(-[a-z]+)+-?\d|` +
		`(application|text|image|multipart)/[\w.+-]+)$`)
	// commonSegment is a part of a path that names something: a short one, or words.
	commonSegment = regexp.MustCompile(`^(.{0,11}|(([A-Z]?[a-z]{2,14}|v?\d{1,4})([-_.]|$))+|([A-Z]?[a-z]{3,14}){1,3}|` +
		`[A-Z]{2,14}(_[A-Z]{2,14})*)$`)
)

// namesCredential reports whether a reply's header is one to leave out of a result.
func namesCredential(name string) bool {
	return credentialNames.MatchString(name) && !pagingNames.MatchString(name)
}

// secretsIn returns the values of configured headers or parameters, and the parts
// of them that a server may repeat alone.
func secretsIn(fields map[string][]string) (secrets []string) {
	for name, values := range fields {
		if describingHeaders.MatchString(name) {
			continue
		}
		for _, value := range values {
			if secrets = append(secrets, uncommon(partsOf(value)...)...); credentialNames.MatchString(name) {
				secrets = append(secrets, credentialsOf(value)...)
			}
		}
	}
	return secrets
}

// partsOf knows the forms `Scheme a=b, c="d"` and `a=b; c=d`. The first part is the whole.
func partsOf(value string) []string {
	parts := []string{value}
	for _, field := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(` ,;"`, r) }) {
		_, assigned, _ := strings.Cut(field, "=")
		parts = append(parts, field, assigned)
	}
	return parts
}

// credentialsOf returns what is secret even if it looks like a word.
func credentialsOf(value string) []string {
	scheme, credential, _ := strings.Cut(value, " ")
	secrets := []string{value, credential}
	if login, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(login), ":")
		secrets = append(secrets, SecretsOfLogin(user, password)...)
	}
	return secrets
}

// SecretsOfLogin includes the user, which for many services is the key.
func SecretsOfLogin(user, password string) []string { return append(uncommon(user), password) }

func secretsInPath(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), commonSegment.MatchString)
}

func uncommon(values ...string) []string { return slices.DeleteFunc(values, commonValue.MatchString) }
