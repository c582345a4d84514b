"""The atomic writer, and the stored formats: journal, waivers and refactor state."""
