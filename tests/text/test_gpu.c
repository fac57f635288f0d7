#include "tests/text/properties.h"

int main(void) {
    return properties_run(ENGINE_GPU);
}
