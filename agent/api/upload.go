package api

// Upload fails if Session may not use Path. Unless it is a DryRun, it records that Path was given to the page in Tab.
const Upload Verb = "upload"
