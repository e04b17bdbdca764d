package worker

import (
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/tasks"
)

// Channel is what `channel: name` stands for. Its URL is a webhook's (http,
// https) or a mail server's (smtp, smtps), its Secret signs webhooks, and its
// Limit is a tasks.Limit for all workers together.
type Channel = notify.Channel

// ChannelsFromEnv reads STRIDE_CHANNEL_<NAME>, with _SECRET, _RATE and _CONCURRENCY,
// from a list such as os.Environ(), by the rules of tasks.EndpointsFromEnv.
func ChannelsFromEnv(environ []string) (map[string]Channel, error) {
	settings, err := named.Channel.FromEnv(environ)
	if err != nil {
		return nil, err
	}
	channels := map[string]Channel{}
	for name, setting := range settings {
		channels[name] = Channel{URL: setting.URL, Secret: setting.Companion, Limit: tasks.Limit(setting.Limit)}
	}
	return channels, nil
}
