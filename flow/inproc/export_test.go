package inproc

// Checksum lets tests make saved runs that are wrong and yet intact.
var Checksum = checksum
