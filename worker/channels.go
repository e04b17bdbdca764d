package worker

import (
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/tasks"
)

// Channel is what `channel: name` stands for. Its URL and Secret are credentials.
type Channel struct {
	URL    string      // of a webhook (http, https) or a mail server (smtp, smtps)
	Secret string      // signs webhooks: `whsec_` and base64, or plain text
	Limit  tasks.Limit // for all workers together
}

func notifyChannels(channels map[string]Channel) map[string]notify.Channel {
	converted := make(map[string]notify.Channel, len(channels))
	for name, channel := range channels {
		converted[name] = notify.Channel(channel)
	}
	return converted
}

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
