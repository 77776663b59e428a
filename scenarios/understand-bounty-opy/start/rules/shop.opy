rule "Build the shop":
    @Condition isGameInProgress()
    createEffect(getAllPlayers(), Effect.RING, Color.YELLOW, shop, SHOP_RADIUS, EffectReeval.VISIBILITY)
    for stall in range(len(prices)):
        createInWorldText(getAllPlayers(), "{} gold".format(prices[stall]), shop + vect(stall, 2, 0), 1, Clip.SURFACES, WorldTextReeval.VISIBILITY, Color.WHITE, SpecVisibility.DEFAULT)

rule "Browse the shop":
    @Event eachPlayer
    @Condition isAtShop(eventPlayer)
    @Condition eventPlayer.isHoldingButton(Button.RELOAD)
    eventPlayer.choice = (eventPlayer.choice + 1) % len(prices)
    smallMessage(eventPlayer, "This one costs {}".format(prices[eventPlayer.choice]))

rule "Buy":
    @Event eachPlayer
    @Condition isAtShop(eventPlayer)
    @Condition eventPlayer.isHoldingButton(Button.INTERACT)
    if prices[eventPlayer.choice] > eventPlayer.gold:
        return
    eventPlayer.gold -= prices[eventPlayer.choice]
    if eventPlayer.choice == Item.BANDAGE:
        heal(eventPlayer, null, 100)
    elif eventPlayer.choice == Item.BOOTS:
        eventPlayer.boots = true
        eventPlayer.setMoveSpeed(120)
    else:
        eventPlayer.armour = true
        eventPlayer.setDamageReceived(75)

def ResetUpgrades():
    eventPlayer.boots = false
    eventPlayer.armour = false
    eventPlayer.setMoveSpeed(100)
    eventPlayer.setDamageReceived(100)
