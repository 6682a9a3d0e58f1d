"""Why a fix that can be planned might change more than it means to."""
