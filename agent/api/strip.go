package api

// OwnWindow sets whether sessions' groups are kept in a window of their own, from On.
const OwnWindow Verb = "own-window"
