rule "Show the poster":
    hudText(getAllPlayers(), "Wanted: {}".format(wanted), "Bounty: {}".format(bounty), null, HudPosition.TOP, 0, Color.RED, Color.YELLOW, Color.WHITE, HudReeval.VISIBILITY_AND_STRING, SpecVisibility.DEFAULT)

rule "Become wanted":
    @Event eachPlayer
    @Condition eventPlayer.streak >= STREAK_NEEDED
    @Condition wanted == null
    wanted = eventPlayer
    bounty = baseBounty
    Announce()

rule "Time is money":
    @Condition wanted != null
    wait(PAUSE, Wait.ABORT_WHEN_FALSE)
    bounty += 5
    if ruleCondition:
        loop()

rule "Collect the bounty":
    @Event playerDied
    @Condition victim == wanted
    # A fall pays nobody
    if attacker != null and attacker != victim:
        pay(attacker, bounty)
        attacker.bounty += bounty
        attacker.addToScore(2)
    ClearWanted()

rule "Skip town":
    @Event playerLeft
    @Condition not entityExists(wanted)
    ClearWanted()

def ClearWanted():
    wanted = null
    bounty = 0

def Announce():
    bigMessage(getAllPlayers(), "{} is wanted for {} gold".format(wanted, bounty))
