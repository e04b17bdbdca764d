package check

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const secrets = "REDIS_PASSWORD=r\nSTRIDE_ADMIN_TOKEN=s\nGRAFANA_PASSWORD=g\n"

// environments gives each service's variables, in a copy of deploy/ that has a user's files.
func environments(t *testing.T, files map[string]string) map[string]map[string]string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("..")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".env", "scheduler.env", "worker.env"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(files[name]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "docker-compose", "config", "--format", "json")
	command.Dir, command.Env, command.Stderr = dir, []string{"HOME=" + dir}, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var config struct {
		Services map[string]struct{ Environment map[string]string }
	}
	// The output is a Compose file again, in which $$ stands for $.
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(output), "$$", "$")), &config); err != nil {
		t.Fatal(err)
	}
	all := map[string]map[string]string{}
	for name, service := range config.Services {
		all[name] = service.Environment
	}
	return all
}

func TestComposePassesOnTheUsersSettingsAsTheyAreWritten(t *testing.T) {
	const own = "STRIDE_PUBLIC_URL=https://stride.example\nSTRIDE_LOG_FORMAT=text\nOTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318\n" +
		"STRIDE_CHANNEL_MAIL=smtp://stride:pa$word1@mail.example\nSTRIDE_CHANNEL_CHAT_SECRET=a${b} #c\\n\n"
	env := environments(t, map[string]string{".env": secrets, "scheduler.env": own, "worker.env": own})
	for line := range strings.Lines(own) {
		name, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		for _, service := range []string{"scheduler", "worker"} {
			if got := env[service][name]; got != want {
				t.Errorf("the %s has %s=%s, want %s", service, name, got, want)
			}
		}
	}
}

func TestComposeTakesThePublicURLFromDotEnv(t *testing.T) {
	for line, want := range map[string]string{"": "http://127.0.0.1:8480", "STRIDE_PUBLIC_URL=https://stride.example\n": "https://stride.example"} {
		env := environments(t, map[string]string{".env": secrets + line})
		for _, service := range []string{"scheduler", "worker"} {
			if got := env[service]["STRIDE_PUBLIC_URL"]; got != want || env[service]["STRIDE_REDIS_URL"] != "redis://default:r@redis:6379" {
				t.Errorf("the %s has %v, want %s", service, env[service], want)
			}
		}
		if token, ok := env["worker"]["STRIDE_ADMIN_TOKEN"]; ok {
			t.Errorf("the worker has the admin token %q", token)
		}
	}
}

func TestASecretInDotEnvArrivesWholeOrStopsTheStack(t *testing.T) {
	for written, whole := range map[string]bool{`pa$word1`: false, `"pa$word1"`: false, `'pa$word1'`: true, `pa$$word1`: true} {
		env := environments(t, map[string]string{".env": strings.Replace(secrets, "=s\n", "="+written+"\n", 1)})
		var checked []string
		for name, value := range env["check-secrets"] {
			checked = append(checked, name+"="+value)
		}
		output, err := try(t, checked, "bash compose/check-secrets.sh")
		got := env["scheduler"]["STRIDE_ADMIN_TOKEN"]
		if whole && (err != nil || got != "pa$word1") || !whole && (err == nil || !strings.Contains(output, "STRIDE_ADMIN_TOKEN") || strings.Contains(output, "word1")) {
			t.Errorf("%s arrives as %s, and the check gives %v: %s", written, got, err, output)
		}
	}
}
