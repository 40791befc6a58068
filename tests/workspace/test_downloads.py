from itertools import count

from asgiref.sync import async_to_sync

from workspace.downloads import Download


def test_a_download_is_sent_as_it_is_made():
    made = count()

    def chunks():
        while (number := next(made)) < 1000:
            yield b"%d" % number

    async def first():
        return await anext(aiter(Download(chunks(), 'a "b".zip')))

    assert async_to_sync(first)() == b"0"
    assert next(made) == 1
