package control

// Screenshot returns a PNG of Tab, or of the tab that Session is working in, as the Picture.
const Screenshot Verb = "screenshot"
