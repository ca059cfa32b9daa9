/* What the survey's records have in their `bug` column. No bug's name has a space. */
#ifndef WRONGROWS_SURVEY_NAME_H
#define WRONGROWS_SURVEY_NAME_H

#define SURVEY "graph survey"

#endif
