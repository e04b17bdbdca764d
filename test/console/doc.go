// Package console tests the web console in headless Chromium, against a real
// Redis, scheduler and worker. Its tests need the build tag `browser`.
package console
