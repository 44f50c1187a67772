/* A folder of its own for each test: TestSuite(name, .init = folder_enter, .fini = folder_leave).
 */
#ifndef TESTS_SUPPORT_FOLDER_H
#define TESTS_SUPPORT_FOLDER_H

void folder_enter(void);
void folder_leave(void);

#endif
