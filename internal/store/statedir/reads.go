package statedir

// Reads lists the files that the program with this fingerprint was seen to read.
func (r Root) Reads(fingerprint string) string { return r.join("reads", fingerprint+".json") }
