/* The library that `stacks library` loads. */
void through_library(void (*function)(void *), void *argument)
{
    volatile char room[200] = {0};

    function(argument);
    room[1] = room[0];
}
